#include "parboil/tpacf.h"

// The bins are logarithmic, and so are floats: the exponent and first bit of 1 - cosine name a band
// of cosines that holds one edge at most. Pairs are counted on each side of each band's edge.
constexpr int BAND_SHIFT = 22, FIRST_BAND = (127 - 25) * 2, BANDS = 54;
constexpr float SMALLEST_GAP = 0x1p-25F;
constexpr int TILE = TPACF_THREADS * TPACF_POINTS_PER_THREAD;

// Anything that is not a number falls in the first band, and in no bin.
static __device__ unsigned band_of(float cosine)
{
    return (__float_as_uint(fmaxf(1 - cosine, SMALLEST_GAP)) >> BAND_SHIFT) - FIRST_BAND;
}

// A block counts the pairs between two tiles of points, for one histogram.
extern "C" __global__ void __launch_bounds__(TPACF_THREADS)
    tpacf_count(unsigned *counts, const float3 *__restrict__ sets, const float *__restrict__ edges,
                int random_sets, int points)
{
    __shared__ float4 tile[TILE];
    __shared__ float band_edges[BANDS];
    __shared__ int band_bins[BANDS];           // the bin of the closer side, or -1
    __shared__ unsigned tallies[BANDS][2][32]; // a column for each lane, so that none collide

    const int histogram = blockIdx.z, lane = threadIdx.x % 32;
    const bool is_within = histogram <= random_sets;
    if (is_within && blockIdx.y < blockIdx.x)
        return;
    const float3 *others = sets + (is_within ? histogram : histogram - random_sets) * points;
    const float3 *ones = is_within ? others : sets;

    if (threadIdx.x < BANDS) {
        int passed = 0;
        for (int edge = 0; edge <= TPACF_BINS; edge++)
            passed += band_of(edges[edge]) < threadIdx.x;
        band_bins[threadIdx.x] = passed - 1;
        band_edges[threadIdx.x] = passed <= TPACF_BINS ? edges[passed] : -2;
    }
    for (int i = threadIdx.x; i < BANDS * 2; i += TPACF_THREADS)
        for (int column = 0; column < 32; column++)
            tallies[i / 2][i % 2][(column + lane) % 32] = 0;
    float3 own[TPACF_POINTS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < TPACF_POINTS_PER_THREAD; i++) {
        const int at = i * TPACF_THREADS + threadIdx.x, one = blockIdx.x * TILE + at;
        const float3 other = others[min(blockIdx.y * TILE + at, points - 1)];
        tile[at] = {other.x, other.y, other.z};
        own[i] = one < points ? ones[one] : float3{NAN};
    }
    __syncthreads();

    const int other_count = min(TILE, points - (int)blockIdx.y * TILE);
    auto count_pairs = [&](auto counts_pair) {
#pragma unroll 4
        for (int j = 0; j < other_count; j++) {
            const float4 other = tile[j];
#pragma unroll
            for (int i = 0; i < TPACF_POINTS_PER_THREAD; i++) {
                const float cosine =
                    fmaf(own[i].z, other.z, fmaf(own[i].y, other.y, own[i].x * other.x));
                const unsigned band = band_of(cosine);
                if (counts_pair(i * TPACF_THREADS + (int)threadIdx.x, j))
                    atomicAdd(&tallies[band][cosine < band_edges[band]][lane], 1);
            }
        }
    };
    if (is_within && blockIdx.x == blockIdx.y)
        count_pairs([](int one, int other) { return one < other; });
    else
        count_pairs([](int, int) { return true; });
    __syncthreads();

    for (int i = threadIdx.x; i < BANDS * 2; i += TPACF_THREADS) {
        const int bin = band_bins[i / 2] + i % 2;
        unsigned total = 0;
        for (int column = 0; column < 32; column++)
            total += tallies[i / 2][i % 2][(column + lane) % 32];
        if (total && bin >= 0 && bin < TPACF_BINS)
            atomicAdd(&counts[histogram * TPACF_BINS + bin], total);
    }
}
