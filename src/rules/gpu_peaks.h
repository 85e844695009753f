// What a card should reach, worked out from its own attributes and link.
#pragma once

#include "facts/gpu.h"

struct peak {
    double rate;       // operations or bytes a second that the hardware allows; 0 if unknown
    double share;      // how much of it a sound card reaches in this test
    const char *basis; // how both were arrived at, or why they cannot be
};

struct peak gpu_peak(struct arena *arena, const struct driver_card *model,
                     const struct gpu_card *card, enum gpu_metric metric);
