#include "parboil/stencil.h"

static __device__ float relax(float centre, float neighbours)
{
    return STENCIL_NEIGHBOUR_WEIGHT * neighbours + STENCIL_CENTRE_WEIGHT * centre;
}

// The column along z stays in registers, and the caches serve the neighbours along x and y.
extern "C" __global__ void __launch_bounds__(STENCIL_THREADS_X *STENCIL_THREADS_Y)
    stencil_step(float4 *__restrict__ next, const float4 *__restrict__ cells, int nx, int ny,
                 int nz)
{
    const int row = nx / 4, plane = row * ny;
    const int x = blockIdx.x * STENCIL_THREADS_X + threadIdx.x;
    const int y = blockIdx.y * STENCIL_THREADS_Y + threadIdx.y;
    const int first_z = blockIdx.z * STENCIL_PLANES;
    cells += y * row + x;
    next += y * row + x;

    float4 column[STENCIL_PLANES + 2];
#pragma unroll
    for (int i = 0; i < STENCIL_PLANES + 2; i++)
        column[i] = cells[min(max(first_z + i - 1, 0), nz - 1) * plane];

#pragma unroll
    for (int i = 0; i < STENCIL_PLANES; i++) {
        const int z = first_z + i;
        const float4 *at = cells + z * plane;
        const float4 below = column[i], centre = column[i + 1], above = column[i + 2];
        float4 result = centre;
        if (y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
            const float4 south = at[-row], north = at[row];
            const float west = at[-1].w, east = at[1].x;
            if (x > 0)
                result.x = relax(centre.x, west + centre.y + south.x + north.x + below.x + above.x);
            result.y = relax(centre.y, centre.x + centre.z + south.y + north.y + below.y + above.y);
            result.z = relax(centre.z, centre.y + centre.w + south.z + north.z + below.z + above.z);
            if (x < row - 1)
                result.w = relax(centre.w, centre.z + east + south.w + north.w + below.w + above.w);
        }
        next[z * plane] = result;
    }
}
