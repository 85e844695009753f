#include "parboil/sad.h"

constexpr int WINDOW = SAD_MACROBLOCK + 2 * SAD_RANGE;
// With this pitch, and the even and odd places kept apart, a warp's reads fall in 32 banks.
constexpr int PITCH = SAD_SPAN + 32;
// Turing has threads for only one.
#if __CUDA_ARCH__ < 800
constexpr int RESIDENT_BLOCKS = 1;
#else
constexpr int RESIDENT_BLOCKS = 2;
#endif

// Adds the absolute differences of four pairs of bytes.
static __device__ unsigned add_differences(unsigned sum, unsigned a, unsigned b)
{
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

// A block takes a macroblock, and a thread two displacements, whose sums share a word. Every shape
// is added up from the 4 by 4 sums in registers, so that each result is written once and never
// read.
extern "C" __global__ void __launch_bounds__(SAD_THREADS, RESIDENT_BLOCKS)
    sad_compare(unsigned *__restrict__ sums, const uint8_t *__restrict__ frame,
                const uint8_t *__restrict__ previous)
{
    __shared__ uint4 rows[SAD_MACROBLOCK];
    __shared__ unsigned window[2][WINDOW * PITCH / 2]; // the four pixels from each place on
    const int width = gridDim.x * SAD_MACROBLOCK, height = gridDim.y * SAD_MACROBLOCK;
    const int left = blockIdx.x * SAD_MACROBLOCK, top = blockIdx.y * SAD_MACROBLOCK;

    if (threadIdx.x < SAD_MACROBLOCK)
        rows[threadIdx.x] = *(const uint4 *)(frame + (top + threadIdx.x) * width + left);
    for (int i = threadIdx.x; i < WINDOW * WINDOW / 4; i += SAD_THREADS) {
        const int y = i / (WINDOW / 4), x = i % (WINDOW / 4) * 4;
        const uint8_t *row = previous + min(max(top - SAD_RANGE + y, 0), height - 1) * width;
        auto four_pixels = [&](int at) {
            const unsigned word = *(const unsigned *)(row + min(max(at, 0), width - 4));
            return __byte_perm(word, 0, at < 0 ? 0x0000 : at >= width ? 0x3333 : 0x3210);
        };
        const unsigned low = four_pixels(left - SAD_RANGE + x);
        const unsigned high = four_pixels(left - SAD_RANGE + x + 4);
#pragma unroll
        for (int shift = 0; shift < 4; shift++) {
            const unsigned place = y * PITCH + x + shift;
            window[place % 2][place / 2] = __funnelshift_r(low, high, 8 * shift);
        }
    }
    __syncthreads();

    int origins[2];
    unsigned kept = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int displacement = 2 * threadIdx.x + half;
        const bool is_padding = displacement >= SAD_DISPLACEMENTS;
        origins[half] =
            is_padding ? 0 : (displacement / SAD_SPAN * PITCH + displacement % SAD_SPAN) / 2;
        kept |= is_padding ? 0 : 0xffffU << 16 * half;
    }

    unsigned smallest[4][4];
#pragma unroll
    for (int block_y = 0; block_y < 4; block_y++) {
        unsigned sum[4][2] = {};
#pragma unroll
        for (int y = 4 * block_y; y < 4 * block_y + 4; y++) {
            const unsigned row[] = {rows[y].x, rows[y].y, rows[y].z, rows[y].w};
#pragma unroll
            for (int i = 0; i < 8; i++) {
                const int x = i / 2, half = i % 2, step = half + y * PITCH + 4 * x;
                sum[x][half] = add_differences(sum[x][half], row[x],
                                               window[step % 2][origins[half] + step / 2]);
            }
        }
#pragma unroll
        for (int x = 0; x < 4; x++)
            smallest[block_y][x] = (sum[x][0] | sum[x][1] << 16) & kept;
    }

    constexpr int shapes[SAD_SHAPE_COUNT][2] = {SAD_SHAPES};
    const size_t macroblock = blockIdx.y * gridDim.x + blockIdx.x;
    sums += threadIdx.x;
#pragma unroll
    for (int shape = 0; shape < SAD_SHAPE_COUNT; shape++) {
        const int wide = shapes[shape][0] / 4, high = shapes[shape][1] / 4;
        const int across = 4 / wide, blocks = across * (4 / high);
#pragma unroll
        for (int block = 0; block < blocks; block++) {
            unsigned sum = 0;
#pragma unroll
            for (int i = 0; i < wide * high; i++)
                sum += smallest[block / across * high + i / wide][block % across * wide + i % wide];
            __stcs(&sums[(macroblock * blocks + block) * SAD_THREADS], sum);
        }
        sums += (size_t)gridDim.x * gridDim.y * blocks * SAD_THREADS;
    }
}
