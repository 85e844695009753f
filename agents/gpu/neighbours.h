// The other processes on a card.
#pragma once

#include "facts/gpu.h"
#include "nvml.h"

struct neighbours {
    nvml_card card;
    numbers earlier; // the processes that were there before this one
};

typedef VEC(struct nvml_process) nvml_processes;
nvml_processes neighbours_list(struct arena *arena, nvml_card card);
// Fills in what this host's /proc says of the process.
void neighbour_identify(struct arena *arena, struct gpu_neighbour *neighbour);

struct neighbours neighbours_before(struct arena *arena, nvml_card card);
// Adds those that are on the card now to health->neighbours.
void neighbours_update(struct arena *arena, const struct neighbours *neighbours,
                       struct gpu_health *health);
