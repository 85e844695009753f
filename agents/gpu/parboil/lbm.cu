#include "parboil/lbm.h"

// Each cell gathers what arrives, so that it is the reads that are out of line and not the writes.
extern "C" __global__ void __launch_bounds__(LBM_THREADS)
    lbm_step(float *__restrict__ next, const float *__restrict__ leaving,
             const uint8_t *__restrict__ kinds, int nx, int ny, int nz)
{
    constexpr int velocities[LBM_DIRECTIONS][3] = {LBM_VELOCITIES};
    const int cells = nx * ny * nz, cell = blockIdx.x * LBM_THREADS + threadIdx.x;
    if (cell >= cells)
        return;
    const int kind = kinds[cell];

    float arriving[LBM_DIRECTIONS], density = 0, flow[3] = {};
#pragma unroll
    for (int i = 0; i < LBM_DIRECTIONS; i++) {
        const int step = velocities[i][0] + nx * (velocities[i][1] + ny * velocities[i][2]);
        arriving[i] = leaving[i * cells + cell - step];
        density += arriving[i];
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            if (velocities[i][axis])
                flow[axis] += velocities[i][axis] * arriving[i];
    }

    constexpr float lid_velocity[3] = {LBM_LID_VELOCITY};
    const float per_density = 1 / density;
    float at_rest = 1;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        flow[axis] = kind == LBM_LID ? lid_velocity[axis] : flow[axis] * per_density;
        at_rest -= 1.5F * flow[axis] * flow[axis];
    }

#pragma unroll
    for (int i = 0; i < LBM_DIRECTIONS; i++) {
        float along = 0;
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            if (velocities[i][axis])
                along += velocities[i][axis] * flow[axis];
        const float equilibrium = LBM_WEIGHT(i) * density * (at_rest + along * (3 + 4.5F * along));
        const float collided = arriving[i] + LBM_RELAXATION * (equilibrium - arriving[i]);
        next[i * cells + cell] = kind == LBM_WALL ? arriving[LBM_OPPOSITE(i)] : collided;
    }
}
