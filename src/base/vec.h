// Growable arrays that live in an arena. A zeroed VEC is empty.
// Copies of a VEC share their items, so clone one before changing it.
// The macros evaluate their `vec` argument more than once.
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VEC(const char *) strings;
typedef VEC(int64_t) numbers;

// Returns items, moved if need be so that there is room for `extra` more.
void *vec_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size,
               size_t extra) __attribute__((returns_nonnull));

#define VEC_ITEM_SIZE(vec) sizeof(typeof(*(vec).items))

#define vec_reserve(arena, vec, extra)                                                             \
    ((vec)->items = vec_grow(arena, (void *)(vec)->items, (vec)->count, &(vec)->capacity,          \
                             VEC_ITEM_SIZE(*(vec)), extra))

// Appends one item, given as an initialiser list or a scalar, and yields its address.
#define vec_add(arena, vec, ...) vec_push(arena, vec, ((typeof(*(vec)->items)){__VA_ARGS__}))

// The item may itself push to another VEC, so each use names its temporary differently.
#define vec_push(arena, vec, item) VEC_PUSH_NUMBERED(arena, vec, item, __COUNTER__)
#define VEC_PUSH_NUMBERED(arena, vec, item, number) VEC_PUSH(arena, vec, item, number)
#define VEC_PUSH(arena, vec, item, number)                                                         \
    ({                                                                                             \
        typeof(*(vec)->items) pushed_##number = (item);                                            \
        vec_reserve(arena, vec, 1);                                                                \
        (vec)->items[(vec)->count] = pushed_##number;                                              \
        &(vec)->items[(vec)->count++];                                                             \
    })

#define vec_insert(arena, vec, at, item)                                                           \
    ({                                                                                             \
        typeof(*(vec)->items) inserted_ = (item);                                                  \
        size_t at_ = (at);                                                                         \
        vec_reserve(arena, vec, 1);                                                                \
        memmove((vec)->items + at_ + 1, (vec)->items + at_,                                        \
                ((vec)->count++ - at_) * VEC_ITEM_SIZE(*(vec)));                                   \
        (vec)->items[at_] = inserted_;                                                             \
    })

#define vec_remove(vec, at, how_many)                                                              \
    ({                                                                                             \
        size_t at_ = (at), gone_ = (how_many);                                                     \
        (vec)->count -= gone_;                                                                     \
        memmove((vec)->items + at_, (vec)->items + at_ + gone_,                                    \
                ((vec)->count - at_) * VEC_ITEM_SIZE(*(vec)));                                     \
    })

#define vec_append(arena, vec, more)                                                               \
    ({                                                                                             \
        typeof(more) more_ = (more);                                                               \
        for (size_t i_ = 0; i_ < more_.count; i_++)                                                \
            vec_push(arena, vec, more_.items[i_]);                                                 \
    })

#define vec_clone(arena, vec)                                                                      \
    ((typeof(vec)){arena_copy(arena, (vec).items, (vec).count * VEC_ITEM_SIZE(vec)), (vec).count,  \
                   (vec).count})

// `item` points at each element in turn. The loop must not grow `vec`.
#define vec_each(item, vec)                                                                        \
    for (typeof(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count; item++)

#define vec_last(vec) ((vec).items[(vec).count - 1])
