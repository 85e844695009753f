#include "base/map.h"

#define uthash_malloc(size) arena_alloc(arena, size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

struct map_entry {
    void *value;
    UT_hash_handle hh;
};

static struct map_entry *find(const struct map *map, const void *key, size_t size)
{
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, key, size, entry);
    return entry;
}

void *map_get(const struct map *map, const char *key)
{
    struct map_entry *entry = find(map, key, strlen(key));
    return entry ? entry->value : NULL;
}

void **map_slot_bytes(struct arena *arena, struct map *map, const void *key, size_t size)
{
    struct map_entry *entry = find(map, key, size);
    if (!entry) {
        entry = arena_alloc(arena, sizeof *entry);
        const void *kept = arena_copy(arena, key, size);
        HASH_ADD_KEYPTR(hh, map->entries, kept, size, entry);
    }
    return &entry->value;
}

void **map_slot(struct arena *arena, struct map *map, const char *key)
{
    return map_slot_bytes(arena, map, key, strlen(key));
}

bool map_mark(struct arena *arena, struct map *map, const char *key)
{
    void **slot = map_slot(arena, map, key);
    bool is_new = !*slot;
    *slot = map;
    return is_new;
}
