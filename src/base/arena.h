// Memory that is freed all at once. Allocation never fails: it ends the process instead.
#pragma once

#include <stddef.h>

struct arena;

struct arena *arena_create(void);
void arena_destroy(struct arena *arena);

// Returns zeroed memory.
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull, malloc));
void *arena_copy(struct arena *arena, const void *from, size_t size)
    __attribute__((returns_nonnull));

// Calls release(resource) when the arena is destroyed, newest first.
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);

// Destroys `child` along with `arena`.
void arena_adopt(struct arena *arena, struct arena *child);

#define ARENA_NEW(arena, type, ...) ((type *)arena_copy(arena, &(type){__VA_ARGS__}, sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
