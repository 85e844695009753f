// Looks for the process that takes a waiting rank's processors.
#pragma once

#include "base/map.h"
#include "facts/cpu_use.h"

struct neighbour_search {
    const char *mark; // how the job's own processes are known
    struct cpu_neighbour *found;
    int steps;
    double clock;
    struct map cpu_seconds; // of each process, at `clock`
};

// Reading every process is costly, so only a few pairs of steps do, ever further apart.
void neighbour_search_step(struct arena *arena, struct neighbour_search *search, double now,
                           numbers everyone, numbers cpus);
