// Looks for what would cure a target's faults, and tries each idea on the model before offering it.
#pragma once

#include "facts/loading.h"
#include "fix/inventory.h"
#include "loader/store.h"

// What lasts from one target to the next.
struct mender {
    struct store *store;
    const struct files *files;
    strings environment;      // the target's own
    strings launch_variables; // on a rank: the launching shell's
    double seconds_left;      // for all targets together

    double deadline;
    struct inventory installed;
    bool has_installed;
};

// Runs the model again, with edits applied and hidden copies listed.
struct retrial {
    struct loading *(*run)(struct arena *arena, const void *subject, edits list);
    const void *subject;
    const struct cures *cures;
};

// Adds remedies to the facts, and to each fault the files that bear on it.
void mender_treat(struct arena *arena, struct mender *mender, struct retrial retrial,
                  struct loading *facts);
