// Maps from text or bytes to pointers, in an arena. A zeroed map is empty.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct map {
    struct map_entry *entries;
};

void *map_get(const struct map *map, const char *key);

// The place of the key's value, which is NULL for a new key. The key is copied.
void **map_slot(struct arena *arena, struct map *map, const char *key);
void **map_slot_bytes(struct arena *arena, struct map *map, const void *key, size_t size);

// Uses the map as a set: true if the key was not in it before.
bool map_mark(struct arena *arena, struct map *map, const char *key);
