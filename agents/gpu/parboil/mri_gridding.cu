#include "parboil/mri_gridding.h"

constexpr int WIDTH = 2 * GRIDDING_RADIUS, SERIES_TERMS = 21;
static_assert(2 * WIDTH * WIDTH == 32, "a warp covers one plane of a sample's complex values");

// I0(beta sqrt(depth)) is the sum of (depth beta^2 / 4)^k / k!^2, which needs no root.
template <int K = 0> static __device__ float window(float depth, double coefficient = 1)
{
    if constexpr (K == SERIES_TERMS - 1) {
        return (float)coefficient;
    } else {
        constexpr double RATIO = GRIDDING_BETA * GRIDDING_BETA / (4 * (K + 1) * (K + 1));
        return (float)coefficient + depth * window<K + 1>(depth, coefficient * RATIO);
    }
}

// A warp takes one sample at a time, a lane to a float, so that its additions share cache lines.
// Gathering instead would need the samples sorted, and leave the centre to a few threads.
extern "C" __global__ void __launch_bounds__(GRIDDING_THREADS)
    mri_gridding_spread(float *values, float *counts, const gridding_sample *__restrict__ samples,
                        unsigned sample_count, unsigned side)
{
    __shared__ gridding_sample staged[GRIDDING_THREADS];
    const unsigned own = blockIdx.x * GRIDDING_THREADS + threadIdx.x, lane = threadIdx.x % 32;
    const unsigned part = lane % 2;
    if (own < sample_count)
        staged[threadIdx.x] = samples[own];
    __syncwarp();

    for (unsigned i = 0; i < 32 && own - lane + i < sample_count; i++) {
        const gridding_sample &sample = staged[threadIdx.x - lane + i];
        auto first_point = [&](int axis) {
            return __float2int_rd(sample.position[axis]) - (GRIDDING_RADIUS - 1);
        };
        const unsigned x = first_point(0) + lane / 2 % WIDTH, y = first_point(1) + lane / 2 / WIDTH;
        const float dx = sample.position[0] - (int)x, dy = sample.position[1] - (int)y;
        const float value = sample.value[part] * sample.weight;
#pragma unroll
        for (int pair = 0; pair < WIDTH; pair += 2) {
            // Two lanes share a point, and each weighs it in one of two planes.
            const unsigned z = first_point(2) + pair;
            const float dz = sample.position[2] - (int)(z + part);
            const float depth =
                1 - (dx * dx + dy * dy + dz * dz) / (GRIDDING_RADIUS * GRIDDING_RADIUS);
            const bool is_reached = depth > 0 && x < side && y < side && z + part < side;
            const float weight = is_reached ? window(depth) : 0;
            const unsigned point = (z * side + y) * side + x;
            if (is_reached)
                atomicAdd(&counts[point + part * side * side], 1.0F);
#pragma unroll
            for (int plane = 0; plane < 2; plane++)
                if (const float shared = __shfl_sync(~0U, weight, plane, 2))
                    atomicAdd(&values[2 * (point + plane * side * side) + part], shared * value);
        }
    }
}
