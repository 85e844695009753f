// One card with the kernels of ceilings.cu loaded, and the ways to write and check its memory.
#pragma once

#include "ceilings.h"
#include "device.h"
#include "monitor.h"

enum { MIB = 1 << 20 };
#define RIG_NO_ROOM "too little of the card's memory is free"

struct rig {
    struct arena *arena; // its own, since cards are stressed from separate threads
    struct gpu_card *card;
    struct device *device;
    struct monitor monitor;
    driver_handle module;
    device_address tally;
};

// Makes the card current and loads the kernels.
void rig_load(struct rig *rig);
// Frees all its memory, and notes in the card's facts if the driver failed during `step`.
void rig_unload(struct rig *rig, const char *step);
// Runs a kernel of ceilings.cu.
void rig_launch(struct rig *rig, const char *kernel, size_t blocks, void **arguments);
// Reads the tally, and sets it back to zero.
uint64_t rig_take_tally(struct rig *rig);

// Each check returns how the memory differs from what it should hold, or NULL.
void rig_write_pattern(struct rig *rig, device_address words, size_t bytes, uint32_t factor);
const char *rig_check_pattern(struct rig *rig, device_address words, size_t bytes, uint32_t factor);
// For a copy, on the host, of the pattern from word `first` on.
const char *rig_check_copy(struct rig *rig, const uint32_t *words, size_t bytes, uint64_t first,
                           uint32_t factor);
const char *rig_check_tiling(struct rig *rig, struct tiling tiling, size_t rows);

// Adds a measurement to the card's, unless the driver failed meanwhile.
void rig_keep(struct rig *rig, struct gpu_measurement measurement);
