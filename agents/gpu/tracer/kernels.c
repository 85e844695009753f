// The time of each kernel, and whether its code was built for a debugger.
#include "tracer.h"

#include <elf.h>
#include <pthread.h>
#include <string.h>

enum { INDEX_BITS = 13, DEBUG_BITS = 16 };
_Static_assert(1 << INDEX_BITS > GPU_BOARD_KERNELS, "a search must meet an empty slot");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t debug_names[1 << DEBUG_BITS];
static size_t debug_count;

// Never 0.
static uint64_t hash_of(const char *name, size_t length)
{
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, name + at, length - at < sizeof word ? length - at : sizeof word);
        hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
        hash ^= hash >> 32;
    }
    return hash | 1;
}

// The slot that holds `hash`, or the empty one where it belongs.
static size_t find(const uint64_t *table, int bits, uint64_t hash)
{
    size_t at = scatter(hash, bits);
    while (table[at] && table[at] != hash)
        at = (at + 1) % ((size_t)1 << bits);
    return at;
}

struct cubin {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
};

static bool read_at(const struct cubin *cubin, uint64_t offset, void *into, size_t size)
{
    if (offset > cubin->size || size > cubin->size - offset)
        return false;
    memcpy(into, cubin->bytes + offset, size);
    return true;
}

static Elf64_Shdr section_at(const struct cubin *cubin, size_t index)
{
    Elf64_Shdr section = {0};
    read_at(cubin, cubin->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

static const char *section_name(const struct cubin *cubin, size_t index)
{
    const uint64_t at =
        section_at(cubin, cubin->header.e_shstrndx).sh_offset + section_at(cubin, index).sh_name;
    return at < cubin->size && memchr(cubin->bytes + at, 0, cubin->size - at) ? cubin->bytes + at
                                                                              : "";
}

// -lineinfo adds only tables of lines. The map of registers is written for unoptimised code.
void kernels_note_module(const char *bytes, size_t size)
{
    struct cubin cubin = {bytes, size};
    if (!bytes || !read_at(&cubin, 0, &cubin.header, sizeof cubin.header) ||
        memcmp(cubin.header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    bool is_debug = false;
    for (size_t i = 0; i < cubin.header.e_shnum; i++)
        is_debug |= strcmp(section_name(&cubin, i), ".nv_debug_info_reg_sass") == 0;
    if (!is_debug)
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < cubin.header.e_shnum && debug_count < 1 << (DEBUG_BITS - 1); i++) {
        const char *name = section_name(&cubin, i);
        if (strncmp(name, ".text.", strlen(".text.")) != 0)
            continue;
        name += strlen(".text.");
        const uint64_t hash = hash_of(name, strlen(name));
        uint64_t *slot = &debug_names[find(debug_names, DEBUG_BITS, hash)];
        debug_count += !*slot;
        *slot = hash;
    }
    pthread_mutex_unlock(&lock);
}

static bool is_debug_name(uint64_t hash)
{
    pthread_mutex_lock(&lock);
    const bool is_debug = debug_count && debug_names[find(debug_names, DEBUG_BITS, hash)];
    pthread_mutex_unlock(&lock);
    return is_debug;
}

// Kernels that find the board full count only in the totals.
void kernels_add(const char *name, int64_t time)
{
    static uint64_t hashes[1 << INDEX_BITS];
    static struct gpu_board_kernel *entries[1 << INDEX_BITS];
    static size_t names_used;
    const size_t length = strlen(name), kept = length < GPU_BOARD_NAME ? length : GPU_BOARD_NAME;
    const uint64_t hash = hash_of(name, length);
    const size_t at = find(hashes, INDEX_BITS, hash);
    if (!hashes[at] && board->kernel_count < GPU_BOARD_KERNELS &&
        names_used + GPU_BOARD_NAME < sizeof board->names) {
        hashes[at] = hash;
        entries[at] = &board->kernels[board->kernel_count];
        *entries[at] = (struct gpu_board_kernel){0, 0, (int32_t)names_used, is_debug_name(hash)};
        memcpy(board->names + names_used, name, kept);
        names_used += kept + 1;
        board->kernel_count++;
    }
    if (entries[at]) {
        entries[at]->launches++;
        entries[at]->time += time;
    }
    if (entries[at] ? entries[at]->is_debug : is_debug_name(hash))
        board->time.debug += time;
}
