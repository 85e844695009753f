// What NVML says of one card: before it is measured, under load, and afterwards.
#pragma once

#include "facts/gpu.h"
#include "neighbours.h"

struct monitor {
    struct arena *arena;
    struct gpu_health *health; // NULL if NVML does not know the card: the rest then do nothing
    nvml_card card;
    struct neighbours neighbours;
};

// Fills in the card's number and health. Call it before the card has a context.
struct monitor monitor_begin(struct arena *arena, struct gpu_card *card);
// Call it while work is queued: an idle card lowers its clocks and its link.
struct gpu_state *monitor_sample(const struct monitor *monitor);
// Brings the memory errors and the neighbours up to date. Call it while the card has a context.
void monitor_update(struct monitor *monitor);
