#include "base/vec.h"

void *vec_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size,
               size_t extra)
{
    if (items && count + extra <= *capacity)
        return items;
    size_t doubled = count < 2 ? 4 : 2 * count;
    *capacity = count + extra > doubled ? count + extra : doubled;
    void *grown = arena_alloc(arena, *capacity * item_size);
    return items ? memcpy(grown, items, count * item_size) : grown;
}
