// What the kernels of ceilings.cu compute, in a form that the host can repeat to check them.
#pragma once

#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define ON_BOTH __host__ __device__ static inline
#else
#define ON_BOTH static inline
#endif

enum { BLOCK_THREADS = 256 };

// Differs at each index, so a wrong address shows. It is linear in `factor`, which is odd, so the
// triad of two patterns is a third.
ON_BOTH uint32_t pattern_word(uint64_t index, uint32_t factor)
{
    uint32_t word = (uint32_t)index * 0x9e3779b1U + 1;
    return (word ^ word >> 15) * factor;
}

enum { TRIAD_B = 3, TRIAD_C = 5, TRIAD_SCALE = 2, TRIAD_A = TRIAD_B + TRIAD_SCALE * TRIAD_C };

// Each thread follows CHAINS orbits of x = x * x + ORBIT_CONSTANT, and writes their sum. The map is
// chaotic, so one wrong bit anywhere changes the result; and it keeps |x| below 2.
enum { CHAINS = 8, STEPS_PER_ROUND = 32, ORBIT_KINDS = 4 };
#define ORBIT_CONSTANT (-1.9)

// Exact in either precision.
ON_BOTH float orbit_start(unsigned thread, int chain)
{
    return (float)(thread % ORBIT_KINDS * CHAINS + (unsigned)chain + 1) / 64;
}

// Rows of `width` words that repeat a table of `table_rows` by `table_width` words.
struct tiling {
    uint64_t words, table; // device addresses
    uint32_t width, table_width, table_rows;
};
