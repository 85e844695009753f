// The sizes of recent heap blocks. The table forgets a block when another takes its slot, which
// costs a check but never gives a wrong answer. Each entry is one word, so it needs no lock.
#include "shim/shim.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { ALIGNMENT_BITS = 4, INDEX_BITS = 15, SIZE_BITS = 34, TAG_SHIFT = SIZE_BITS + 1 };
#define WATCHED (UINT64_C(1) << SIZE_BITS)

static uint64_t blocks[1 << INDEX_BITS];
static void (*watcher)(const void *start);

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
} next;

// dlsym may itself allocate, and copes with being refused.
static bool find_allocator(void)
{
    static THREAD_LOCAL volatile bool is_finding;
    if (__atomic_load_n(&next.free, __ATOMIC_ACQUIRE))
        return true;
    if (is_finding)
        return false;
    is_finding = true;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    shim_find_writers();
    __atomic_store_n(&next.free, dlsym(RTLD_NEXT, "free"), __ATOMIC_RELEASE);
    is_finding = false;
    return true;
}

static uint64_t tag_of(const void *start)
{
    return (uintptr_t)start >> (ALIGNMENT_BITS + INDEX_BITS);
}

static uint64_t *slot_of(const void *start)
{
    return &blocks[((uintptr_t)start >> ALIGNMENT_BITS ^ tag_of(start)) % (1 << INDEX_BITS)];
}

static bool has_slot(const void *start)
{
    return start && (uintptr_t)start % (1 << ALIGNMENT_BITS) == 0 &&
           !(tag_of(start) >> (64 - TAG_SHIFT));
}

static uint64_t entry_of(const void *start)
{
    uint64_t entry = has_slot(start) ? __atomic_load_n(slot_of(start), __ATOMIC_RELAXED) : 0;
    return entry >> TAG_SHIFT == tag_of(start) ? entry : 0;
}

static void *remember(void *start, size_t size)
{
    if (has_slot(start))
        __atomic_store_n(slot_of(start), size < WATCHED ? tag_of(start) << TAG_SHIFT | size : 0,
                         __ATOMIC_RELAXED);
    return start;
}

static void forget(const void *start)
{
    uint64_t entry = entry_of(start);
    if (entry)
        __atomic_store_n(slot_of(start), 0, __ATOMIC_RELAXED);
    if (entry & WATCHED)
        __atomic_load_n(&watcher, __ATOMIC_RELAXED)(start);
}

size_t shim_block_size(const void *start)
{
    return entry_of(start) & (WATCHED - 1);
}

void shim_watch_block(const void *start, void (*on_free)(const void *start))
{
    uint64_t entry = entry_of(start);
    __atomic_store_n(&watcher, on_free, __ATOMIC_RELAXED);
    if (entry)
        __atomic_compare_exchange_n(slot_of(start), &entry, entry | WATCHED, false,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
EXPORTED void *malloc(size_t size)
{
    return find_allocator() ? remember(next.malloc(size), size) : NULL;
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return find_allocator() ? remember(next.calloc(count, size), count * size) : NULL;
}

EXPORTED void *realloc(void *start, size_t size)
{
    forget(start);
    return find_allocator() ? remember(next.realloc(start, size), size) : NULL;
}

EXPORTED void free(void *start)
{
    forget(start);
    if (find_allocator())
        next.free(start);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
