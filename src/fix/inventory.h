// The shared libraries that lie in a list of places, by name.
#pragma once

#include "base/map.h"
#include "fix/places.h"

struct stocked {
    const char *path;
    const char *origin; // that of its place
};
typedef VEC(struct stocked) stock;

struct inventory {
    stock all;
    struct map by_stem, folders_seen;
};

// Stops adding when the host clock reaches `deadline`.
void inventory_add(struct arena *arena, struct inventory *inventory, const struct files *files,
                   places list, double deadline);

// The files that differ from `name` only in what follows ".so", in the order of their places.
stock inventory_kin(struct arena *arena, const struct inventory *inventory, const char *name);
