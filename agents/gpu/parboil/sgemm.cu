#include "parboil/sgemm.h"

#include <cuda_pipeline_primitives.h>

// Steps along k are DEPTH long. A warp's lanes are LANES_DOWN rows of threads by LANES_ACROSS
// columns.
constexpr int DEPTH = 16, LANES_DOWN = 8, LANES_ACROSS = 32 / LANES_DOWN;

// Starts to copy DEPTH columns of WIDTH floats to shared memory.
template <int WIDTH, int THREADS>
static __device__ void fetch(float4 (&to)[DEPTH][WIDTH / 4], const float *from, int stride)
{
    constexpr int QUADS = WIDTH / 4, COLUMNS_AT_ONCE = THREADS / QUADS;
    static_assert(DEPTH % COLUMNS_AT_ONCE == 0, "every thread copies the same amount");
    const int quad = threadIdx.x % QUADS, column = threadIdx.x / QUADS;
    from += column * stride + 4 * quad;
#pragma unroll
    for (int i = 0; i < DEPTH; i += COLUMNS_AT_ONCE)
        __pipeline_memcpy_async(&to[column + i][quad], from + i * stride, sizeof(float4));
}

// A thread's floats come in fours, SPACING quads apart, so that a warp's loads share no bank.
template <int COUNT, int SPACING>
static __device__ void load_fragment(float (&to)[COUNT], const float4 *from)
{
#pragma unroll
    for (int i = 0; i < COUNT / 4; i++) {
        const float4 quad = from[i * SPACING];
        to[4 * i] = quad.x, to[4 * i + 1] = quad.y, to[4 * i + 2] = quad.z, to[4 * i + 3] = quad.w;
    }
}

// A block sums a tile of ROWS by COLUMNS, and each of its threads OWN_ROWS by OWN_COLUMNS of that.
template <int ROWS, int COLUMNS, int OWN_ROWS, int OWN_COLUMNS, int STAGES>
static __device__ void multiply(float *c, const float *a, const float *b, int m, int n, int k)
{
    constexpr int THREADS = ROWS * COLUMNS / (OWN_ROWS * OWN_COLUMNS);
    constexpr int WARPS_DOWN = ROWS / (LANES_DOWN * OWN_ROWS);
    __shared__ float4 a_tiles[STAGES][DEPTH][ROWS / 4], b_tiles[STAGES][DEPTH][COLUMNS / 4];

    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    // Neighbouring lanes form squares of 2 by 2, in which shared memory merges their requests.
    const int lane_down = lane / 2 % LANES_DOWN;
    const int lane_across = lane / (2 * LANES_DOWN) * 2 + lane % 2;
    const int row_quad = warp % WARPS_DOWN * (LANES_DOWN * OWN_ROWS / 4) + lane_down;
    const int column_quad = warp / WARPS_DOWN * (LANES_ACROSS * OWN_COLUMNS / 4) + lane_across;
    a += blockIdx.x * ROWS;
    b += blockIdx.y * COLUMNS;

    const int steps = k / DEPTH;
    auto fetch_step = [&](int step) {
        if (step < steps) {
            fetch<ROWS, THREADS>(a_tiles[step % STAGES], a + step * DEPTH * m, m);
            fetch<COLUMNS, THREADS>(b_tiles[step % STAGES], b + step * DEPTH * n, n);
        }
        __pipeline_commit();
    };
    float sums[OWN_COLUMNS][OWN_ROWS] = {}, a_own[2][OWN_ROWS], b_own[2][OWN_COLUMNS];
    auto load_own = [&](unsigned step, int i) {
        load_fragment<OWN_ROWS, LANES_DOWN>(a_own[i % 2], &a_tiles[step % STAGES][i][row_quad]);
        load_fragment<OWN_COLUMNS, LANES_ACROSS>(b_own[i % 2],
                                                 &b_tiles[step % STAGES][i][column_quad]);
    };

    for (int step = 0; step < STAGES; step++)
        fetch_step(step);
    __pipeline_wait_prior(STAGES - 1);
    __syncthreads();
    load_own(0, 0);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            // The next fragments load while these are multiplied, also from one tile to the next.
            if (i < DEPTH - 1) {
                load_own(step, i + 1);
            } else {
                __pipeline_wait_prior(STAGES - 2);
                __syncthreads();
                load_own(step + 1, 0);
                fetch_step(step + STAGES);
            }
#pragma unroll
            for (int column = 0; column < OWN_COLUMNS; column++)
#pragma unroll
                for (int j = 0; j < OWN_ROWS; j++) {
                    // Back and forth, so that each product reuses an operand of the one before.
                    const int row = column % 2 ? OWN_ROWS - 1 - j : j;
                    sums[column][row] += a_own[i % 2][row] * b_own[i % 2][column];
                }
        }
    }

    c += (size_t)(blockIdx.y * COLUMNS + 4 * column_quad) * m + blockIdx.x * ROWS + 4 * row_quad;
#pragma unroll
    for (int column = 0; column < OWN_COLUMNS; column++) {
        float4 *to = (float4 *)(c + (column / 4 * 4 * LANES_ACROSS + column % 4) * m);
#pragma unroll
        for (int i = 0; i < OWN_ROWS / 4; i++) {
            const float *sum = &sums[column][4 * i];
            to[i * LANES_DOWN] = make_float4(sum[0], sum[1], sum[2], sum[3]);
        }
    }
}

extern "C" __global__ void __launch_bounds__(SGEMM_SQUARE_THREADS, 2)
    sgemm_square(float *c, const float *a, const float *b, int m, int n, int k)
{
    multiply<SGEMM_SQUARE_ROWS, SGEMM_SQUARE_COLUMNS, 16, 8, 3>(c, a, b, m, n, k);
}

extern "C" __global__ void __launch_bounds__(SGEMM_NARROW_THREADS, 2)
    sgemm_narrow(float *c, const float *a, const float *b, int m, int n, int k)
{
    multiply<SGEMM_NARROW_ROWS, SGEMM_NARROW_COLUMNS, 8, 8, 4>(c, a, b, m, n, k);
}
