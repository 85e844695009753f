#include "parboil/mri_q.h"

constexpr int GROUP = 3, TILE_SAMPLES = 128 * GROUP;
constexpr float TURN = 6.283185307179586F;

// The cosine and sine of an angle in turns, within 7e-6: less than fp32 loses in the angle itself.
static __device__ float2 phasor_by_polynomial(float turns)
{
    constexpr float ROUNDER = 0x1.8p23F;
    const float r = turns - ((turns + ROUNDER) - ROUNDER), s = r * r;
    return {0.999999222F +
                s * (-19.7389825F +
                     s * (64.9287267F + s * (-85.2723976F + s * (58.7940399F + s * -21.0767824F)))),
            r * (6.2830558F +
                 s * (-41.3312142F + s * (81.366814F + s * (-74.4779966F + s * 32.7813848F))))};
}

// The special function units alone would leave the fp32 units half idle, so one sample in each
// GROUP goes to those. Its k is kept in turns, and that of the others in radians.
extern "C" __global__ void __launch_bounds__(MRI_Q_THREADS)
    mri_q_sum(float2 *q, const float3 *positions, const mri_q_sample *samples, int sample_count)
{
    __shared__ float4 tile[TILE_SAMPLES];
    const int first_voxel = blockIdx.x * MRI_Q_THREADS * MRI_Q_VOXELS_PER_THREAD + threadIdx.x;
    float3 position[MRI_Q_VOXELS_PER_THREAD];
    float2 sum[MRI_Q_VOXELS_PER_THREAD] = {};
    for (int v = 0; v < MRI_Q_VOXELS_PER_THREAD; v++)
        position[v] = positions[first_voxel + v * MRI_Q_THREADS];

    for (int first = 0; first < sample_count; first += TILE_SAMPLES) {
        const int count = min(TILE_SAMPLES, sample_count - first);
        __syncthreads();
        for (int i = threadIdx.x; i < TILE_SAMPLES; i += MRI_Q_THREADS) {
            const mri_q_sample sample = i < count ? samples[first + i] : mri_q_sample{};
            const float unit = i % GROUP ? TURN : 1;
            tile[i] = {unit * sample.k[0], unit * sample.k[1], unit * sample.k[2],
                       sample.phi[0] * sample.phi[0] + sample.phi[1] * sample.phi[1]};
        }
        __syncthreads();
#pragma unroll 8
        for (int group = 0; group < count; group += GROUP)
#pragma unroll
            for (int i = 0; i < GROUP; i++) {
                const float4 k = tile[group + i];
#pragma unroll
                for (int v = 0; v < MRI_Q_VOXELS_PER_THREAD; v++) {
                    const float angle =
                        k.x * position[v].x + k.y * position[v].y + k.z * position[v].z;
                    const float2 phasor =
                        i ? float2{__cosf(angle), __sinf(angle)} : phasor_by_polynomial(angle);
                    sum[v].x += k.w * phasor.x;
                    sum[v].y += k.w * phasor.y;
                }
            }
    }
    for (int v = 0; v < MRI_Q_VOXELS_PER_THREAD; v++)
        q[first_voxel + v * MRI_Q_THREADS] = sum[v];
}
