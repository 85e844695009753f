#include "parboil/histo.h"

constexpr unsigned WINDOW_BINS = 8192, QUADS_IN_FLIGHT = 4;

// Of one value from each lane of a warp.
static __device__ unsigned median(unsigned value)
{
    int smaller = 0;
    for (int lane = 0; lane < 32; lane++)
        smaller += __shfl_sync(~0U, value, lane) < value;
    unsigned best = smaller <= 16 ? value : 0;
    for (int distance = 16; distance; distance /= 2)
        best = max(best, __shfl_xor_sync(~0U, best, distance));
    return best;
}

// The bins about the median of a few pixels are counted in shared memory, and the rest directly.
extern "C" __global__ void __launch_bounds__(HISTO_THREADS)
    histo_count(unsigned *counts, const uint4 *__restrict__ pixels, unsigned quads)
{
    __shared__ unsigned window[WINDOW_BINS], middle;
    if (threadIdx.x < 32) {
        const unsigned found = median(pixels[threadIdx.x * (quads / 32)].x);
        if (threadIdx.x == 0)
            middle = found;
    }
    for (unsigned i = threadIdx.x; i < WINDOW_BINS; i += HISTO_THREADS)
        window[i] = 0;
    __syncthreads();

    const unsigned first_bin = (max(middle, WINDOW_BINS / 2) - WINDOW_BINS / 2) / 32 * 32;
    auto count = [&](unsigned bin) {
        if (bin - first_bin < WINDOW_BINS)
            atomicAdd(&window[bin - first_bin], 1);
        else
            atomicAdd(&counts[bin], 1);
    };
    const unsigned threads = gridDim.x * HISTO_THREADS;
    for (unsigned at = blockIdx.x * HISTO_THREADS + threadIdx.x; at < quads;
         at += QUADS_IN_FLIGHT * threads) {
        uint4 quad[QUADS_IN_FLIGHT];
#pragma unroll
        for (unsigned i = 0; i < QUADS_IN_FLIGHT; i++)
            quad[i] = pixels[min(at + i * threads, quads - 1)];
#pragma unroll
        for (unsigned i = 0; i < QUADS_IN_FLIGHT; i++)
            if (at + i * threads < quads)
                count(quad[i].x), count(quad[i].y), count(quad[i].z), count(quad[i].w);
    }
    __syncthreads();

    // Each block starts elsewhere, so that they do not all queue for the same bins.
    for (unsigned i = threadIdx.x; i < WINDOW_BINS; i += HISTO_THREADS) {
        const unsigned bin = (i + blockIdx.x * HISTO_THREADS) % WINDOW_BINS;
        if (window[bin])
            atomicAdd(&counts[first_bin + bin], window[bin]);
    }
}

// Saturates the counts, and leaves the wide ones at zero for the next image.
extern "C" __global__ void histo_pack(uchar4 *packed, uint4 *counts)
{
    const unsigned at = blockIdx.x * HISTO_PACK_THREADS + threadIdx.x, full = HISTO_FULL;
    const uint4 quad = counts[at];
    if (quad.x | quad.y | quad.z | quad.w)
        counts[at] = {};
    packed[at] =
        make_uchar4(min(quad.x, full), min(quad.y, full), min(quad.z, full), min(quad.w, full));
}
