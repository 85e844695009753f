#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer each allocation is its own block, so that overruns are seen.
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0, ALIGNMENT = 1 };
#else
enum { BLOCK_SIZE = 32 * 1024, ALIGNMENT = alignof(max_align_t) };
#endif

struct block {
    struct block *previous;
    alignas(max_align_t) char bytes[];
};

struct deferred {
    struct deferred *previous;
    void (*release)(void *);
    void *resource;
};

struct arena {
    struct block *blocks;
    struct deferred *deferred;
    char *next;
    size_t left;
};

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory) {
        fputs("jobdoctor: out of memory\n", stderr);
        _Exit(2);
    }
    return memory;
}

struct arena *arena_create(void)
{
    return memset(allocate(sizeof(struct arena)), 0, sizeof(struct arena));
}

void arena_destroy(struct arena *arena)
{
    for (struct deferred *item = arena->deferred; item; item = item->previous)
        item->release(item->resource);
    while (arena->blocks) {
        struct block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    free(arena);
}

static char *add_block(struct arena *arena, size_t size)
{
    struct block *block = allocate(sizeof *block + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!BLOCK_SIZE || size > BLOCK_SIZE / 4)
        return memset(add_block(arena, size), 0, size);
    if (size >= arena->left) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->left = BLOCK_SIZE;
    }
    char *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memset(memory, 0, size);
}

void *arena_copy(struct arena *arena, const void *from, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, from, size) : copy;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *resource)
{
    arena->deferred = ARENA_NEW(arena, struct deferred, arena->deferred, release, resource);
}

static void destroy_child(void *child)
{
    arena_destroy(child);
}

void arena_adopt(struct arena *arena, struct arena *child)
{
    arena_defer(arena, destroy_child, child);
}
