// Loaded objects in the order of a tree, each under the one that first asked for it.
#pragma once

#include "facts/loading.h"

// Deeper objects are drawn at this depth.
enum { DEEPEST_BRANCH = 41 };

struct branch {
    const struct object *object;
    size_t depth;
    bool is_first, is_last; // of those that its asker needs
};
typedef VEC(struct branch) branches;

branches branches_of(struct arena *arena, objects list);
