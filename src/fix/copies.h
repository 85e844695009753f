// For the mender's own files: the files on this host that might stand in for a faulty library.
#pragma once

#include "fix/mender.h"

// One target's search.
struct treatment {
    struct arena *arena;
    struct mender *mender;
    struct retrial retrial;
    struct inventory beside;
    bool has_beside;
    int trials_left;
};

bool treatment_is_spent(const struct treatment *treatment);

// Adds to fault->copies, best first. For undefined symbols that name no library, it also works out
// which loaded library is the outdated one. `facts` must list hidden copies.
void copies_find(struct treatment *treatment, const struct loading *facts, struct fault *fault);

// Why a library must never be recommended, or NULL.
const char *copy_is_unsafe(struct treatment *treatment, const char *path);
