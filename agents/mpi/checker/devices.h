// Buffers that belong to a GPU. None is ever read, and no context is ever made.
#pragma once

#include "checker/payload.h"

enum { REGION_BITS = 21, REGIONS = 64 };
// Where buffers were seen while no GPU's runtime was loaded.
extern uintptr_t plain_regions[REGIONS];

// The quick test, which is all that a program without a GPU pays for.
static inline bool devices_may_hold(const char *address)
{
    const uintptr_t region = (uintptr_t)address >> REGION_BITS;
    return plain_regions[region % REGIONS] != region;
}

void devices_prepare(void);
bool devices_hold(const char *address);
// Whether MPI can reach the buffer.
void devices_check_reach(struct call *call, const char *address, bool is_written);
// Whether the card may still be using it, at the moment that MPI gets it.
void devices_seek_race(const struct site *site, const struct data *data, bool is_written);

static inline void devices_check_race(const struct site *site, const struct data *data,
                                      bool is_written)
{
    if (devices_may_hold(data->buffer + data->type->lowest) && data_bytes(data))
        devices_seek_race(site, data, is_written);
}
