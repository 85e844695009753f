// Seeded inputs, which are the same on every machine.
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct random {
    uint64_t state;
};

// The high half of a linear congruential generator: quick, since inputs run to hundreds of MB.
static inline uint32_t random_bits(struct random *random)
{
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random->state >> 32);
}

static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)((uint64_t)random_bits(random) * limit >> 32);
}

static inline float random_between(struct random *random, float low, float high)
{
    return low + (high - low) * 0x1p-24F * (float)(random_bits(random) >> 8);
}

static inline float *random_floats(struct arena *arena, struct random *random, size_t count,
                                   float low, float high)
{
    float *values = arena_alloc(arena, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = random_between(random, low, high);
    return values;
}
