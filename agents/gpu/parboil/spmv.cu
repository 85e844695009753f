#include "parboil/spmv.h"

constexpr int QUADS_IN_FLIGHT = 4;

// One thread to a row: see struct spmv_slices.
extern "C" __global__ void __launch_bounds__(SPMV_THREADS)
    spmv_multiply(float *__restrict__ y, const float *__restrict__ x,
                  const uint32_t *__restrict__ starts, const int32_t *__restrict__ rows,
                  const short4 *__restrict__ offsets, const float4 *__restrict__ values,
                  unsigned lanes)
{
    const unsigned lane = blockIdx.x * SPMV_THREADS + threadIdx.x, slice = lane / SPMV_SLICE_ROWS;
    if (lane >= lanes)
        return;
    const int row = rows[lane];
    const unsigned first = starts[slice] + lane % SPMV_SLICE_ROWS, end = starts[slice + 1];
    x += max(row, 0);
    float sum = 0;
#pragma unroll 1
    for (unsigned quad = first; quad < end; quad += QUADS_IN_FLIGHT * SPMV_SLICE_ROWS) {
        short4 offset[QUADS_IN_FLIGHT] = {};
        float4 value[QUADS_IN_FLIGHT] = {};
#pragma unroll
        for (int i = 0; i < QUADS_IN_FLIGHT; i++)
            if (quad + i * SPMV_SLICE_ROWS < end) {
                offset[i] = offsets[quad + i * SPMV_SLICE_ROWS];
                value[i] = values[quad + i * SPMV_SLICE_ROWS];
            }
#pragma unroll
        for (int i = 0; i < QUADS_IN_FLIGHT; i++)
            if (quad + i * SPMV_SLICE_ROWS < end)
                sum += value[i].x * x[offset[i].x] + value[i].y * x[offset[i].y] +
                       value[i].z * x[offset[i].z] + value[i].w * x[offset[i].w];
    }
    if (row >= 0)
        y[row] = sum;
}
