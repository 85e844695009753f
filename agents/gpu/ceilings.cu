// The kernels that find a card's limits, and those that check their output.
#include "ceilings.h"

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)

__device__ static uint64_t thread_number()
{
    return (uint64_t)blockIdx.x * BLOCK_THREADS + threadIdx.x;
}

// The right words are counted, not the wrong ones, so a check that never ran cannot pass.
__device__ static void add_to_tally(unsigned long long *tally, unsigned right)
{
    for (int distance = 16; distance; distance /= 2)
        right += __shfl_down_sync(~0U, right, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(tally, (unsigned long long)right);
}

KERNEL write_pattern(uint32_t *words, uint64_t count, uint32_t factor)
{
    for (uint64_t i = thread_number(); i < count; i += (uint64_t)gridDim.x * BLOCK_THREADS)
        words[i] = pattern_word(i, factor);
}

KERNEL tally_pattern(const uint32_t *words, uint64_t count, uint32_t factor,
                     unsigned long long *tally)
{
    unsigned right = 0;
#pragma unroll 4
    for (uint64_t i = thread_number(); i < count; i += (uint64_t)gridDim.x * BLOCK_THREADS)
        right += words[i] == pattern_word(i, factor);
    add_to_tally(tally, right);
}

// In these two, each block takes one row.
__device__ static uint32_t tile_word(const tiling &tiles, uint32_t column)
{
    const uint32_t *row =
        (const uint32_t *)tiles.table + blockIdx.x % tiles.table_rows * tiles.table_width;
    return row[column % tiles.table_width];
}

KERNEL write_tiling(tiling tiles)
{
    uint32_t *row = (uint32_t *)tiles.words + (uint64_t)blockIdx.x * tiles.width;
    for (uint32_t column = threadIdx.x; column < tiles.width; column += BLOCK_THREADS)
        row[column] = tile_word(tiles, column);
}

KERNEL tally_tiling(tiling tiles, unsigned long long *tally)
{
    const uint32_t *row = (const uint32_t *)tiles.words + (uint64_t)blockIdx.x * tiles.width;
    unsigned right = 0;
    for (uint32_t column = threadIdx.x; column < tiles.width; column += BLOCK_THREADS)
        right += row[column] == tile_word(tiles, column);
    add_to_tally(tally, right);
}

// In integers, so that any bit pattern can be used and the result is exact.
KERNEL triad(uint4 *__restrict__ a, const uint4 *__restrict__ b, const uint4 *__restrict__ c)
{
    const uint64_t i = thread_number();
    const uint4 x = b[i], y = c[i];
    a[i] = make_uint4(x.x + TRIAD_SCALE * y.x, x.y + TRIAD_SCALE * y.y, x.z + TRIAD_SCALE * y.z,
                      x.w + TRIAD_SCALE * y.w);
}

template <typename real> __device__ static void follow_orbits(real *sums, int rounds)
{
    real x[CHAINS];
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        x[chain] = orbit_start(threadIdx.x, chain);
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < STEPS_PER_ROUND * CHAINS; step++)
            x[step % CHAINS] = fma(x[step % CHAINS], x[step % CHAINS], (real)ORBIT_CONSTANT);
    }
    real sum = 0;
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        sum += x[chain];
    sums[thread_number()] = sum;
}

KERNEL orbits_fp32(float *sums, int rounds)
{
    follow_orbits(sums, rounds);
}

KERNEL orbits_fp64(double *sums, int rounds)
{
    follow_orbits(sums, rounds);
}

KERNEL count_launch(unsigned long long *tally)
{
    atomicAdd(tally, 1ULL);
}
