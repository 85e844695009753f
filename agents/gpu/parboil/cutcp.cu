#include "parboil/cutcp.h"

constexpr int POINTS = CUTCP_CELL_POINTS, WARP_ROWS = 32 / POINTS;
constexpr float CUTOFF_SQUARED = CUTCP_CUTOFF * CUTCP_CUTOFF;
constexpr int REACH_CELLS = CUTCP_CUTOFF / (POINTS * CUTCP_SPACING);

// rsqrtf() spends three more instructions on subnormal squares, which no distance here has.
static __device__ float reciprocal_root(float value)
{
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

// From a coordinate to the nearest of `count` lattice points, the first of which is `first`.
static __device__ float gap(float coordinate, int first, int count)
{
    const float half = (count - 1) * CUTCP_SPACING / 2;
    return fmaxf(fabsf(coordinate - (first * CUTCP_SPACING + half)) - half, 0);
}

// A thread sums a line of points along z. Its warp first picks out the atoms that reach any of its
// points, so that the inner loop has no branch.
extern "C" __global__ void __launch_bounds__(CUTCP_THREADS)
    cutcp_sum(float *potential, const float4 *__restrict__ atoms,
              const uint32_t *__restrict__ cell_starts)
{
    __shared__ float4 picked_by_warp[CUTCP_THREADS / 32][32];
    float4 *picked = picked_by_warp[threadIdx.x / 32];
    const int cells = gridDim.x, lane = threadIdx.x % 32;
    const int3 cell = make_int3(blockIdx.x, blockIdx.y, blockIdx.z);
    const int3 corner =
        make_int3(cell.x * POINTS, cell.y * POINTS + threadIdx.x / 32 * WARP_ROWS, cell.z * POINTS);
    const int x = corner.x + lane % POINTS, y = corner.y + lane / POINTS;
    float sums[POINTS] = {};

    auto add_atoms = [&](unsigned first, unsigned end) {
        float4 atom = atoms[min(first + lane, end - 1)];
        const float3 away = {gap(atom.x, corner.x, POINTS), gap(atom.y, corner.y, WARP_ROWS),
                             gap(atom.z, corner.z, POINTS)};
        const bool reaches = first + lane < end &&
                             away.x * away.x + away.y * away.y + away.z * away.z < CUTOFF_SQUARED;
        const unsigned reaching = __ballot_sync(~0U, reaches);
        atom.z -= corner.z * CUTCP_SPACING;
        if (reaches)
            picked[__popc(reaching & ((1U << lane) - 1))] = atom;
        __syncwarp();
#pragma unroll 2
        for (int i = 0; i < __popc(reaching); i++) {
            atom = picked[i];
            const float dx = atom.x - x * CUTCP_SPACING, dy = atom.y - y * CUTCP_SPACING;
            const float across = dx * dx + dy * dy;
#pragma unroll
            for (int z = 0; z < POINTS; z++) {
                const float dz = atom.z - z * CUTCP_SPACING, squared = across + dz * dz;
                const float smoothing = __saturatef(1 - squared * (1 / CUTOFF_SQUARED));
                sums[z] += (atom.w * smoothing) * (smoothing * reciprocal_root(squared));
            }
        }
        __syncwarp();
    };

    const int first_x = max(cell.x - REACH_CELLS, 0), end_x = min(cell.x + REACH_CELLS + 1, cells);
    for (int k = max(cell.z - REACH_CELLS, 0); k <= min(cell.z + REACH_CELLS, cells - 1); k++)
        for (int j = max(cell.y - REACH_CELLS, 0); j <= min(cell.y + REACH_CELLS, cells - 1); j++) {
            const uint32_t *row = cell_starts + (k * cells + j) * cells;
            for (unsigned first = row[first_x], end = row[end_x]; first < end; first += 32)
                add_atoms(first, end);
        }

    const int side = cells * POINTS;
#pragma unroll
    for (int z = 0; z < POINTS; z++)
        potential[((corner.z + z) * side + y) * side + x] = sums[z];
}
