#include "parboil/lbm.h"

#include "parboil/random.h"
#include "parboil/trial.h"

static const int velocities[LBM_DIRECTIONS][3] = {LBM_VELOCITIES};

static int distance_to_face(int at, int length)
{
    return at < length - 1 - at ? at : length - 1 - at;
}

static enum lbm_kind kind_of(const struct lbm *cavity, int x, int y, int z)
{
    int to_x = distance_to_face(x, cavity->nx), to_y = distance_to_face(y, cavity->ny);
    int to_z = distance_to_face(z, cavity->nz);
    if (!to_x || !to_y || !to_z)
        return LBM_WALL;
    return to_z == 1 && to_x > 1 && to_y > 1 ? LBM_LID : LBM_FLUID;
}

struct lbm lbm_generate(struct arena *arena, int size)
{
    static const struct lbm sizes[] = {{120, 120, 150}, {192, 192, 192}, {13, 10, 9}};
    struct lbm cavity = sizes[size];
    cavity.cells = (size_t)cavity.nx * cavity.ny * cavity.nz;
    // Whole cache lines, so that the populations start on one.
    cavity.margin = (size_t)32 * blocks_for((size_t)cavity.nx * (cavity.ny + 1), 32);

    uint8_t *kind = arena_alloc(arena, cavity.cells);
    cavity.kinds = kind;
    for (int z = 0; z < cavity.nz; z++)
        for (int y = 0; y < cavity.ny; y++)
            for (int x = 0; x < cavity.nx; x++)
                *kind++ = kind_of(&cavity, x, y, z);

    // Within a tenth of a fluid at rest, which would hide a population that went astray.
    struct random random = {5};
    float *leaving =
        arena_alloc(arena, (LBM_DIRECTIONS * cavity.cells + 2 * cavity.margin) * sizeof *leaving);
    cavity.leaving = leaving += cavity.margin;
    for (int direction = 0; direction < LBM_DIRECTIONS; direction++)
        for (size_t cell = 0; cell < cavity.cells; cell++)
            *leaving++ = LBM_WEIGHT(direction) * random_between(&random, 0.9F, 1.1F);
    return cavity;
}

static double arriving(const struct lbm *cavity, int direction, size_t cell)
{
    const int *velocity = velocities[direction];
    ptrdiff_t step = velocity[0] + cavity->nx * (velocity[1] + cavity->ny * velocity[2]);
    return *(cavity->leaving + direction * cavity->cells + cell - step);
}

double lbm_reference(const void *problem, size_t population)
{
    static const double lid_velocity[3] = {LBM_LID_VELOCITY};
    const struct lbm *cavity = problem;
    int direction = (int)(population / cavity->cells);
    size_t cell = population % cavity->cells;
    if (cavity->kinds[cell] == LBM_WALL)
        return arriving(cavity, LBM_OPPOSITE(direction), cell);

    double density = 0, momentum[3] = {0}, along = 0, speed_squared = 0;
    for (int i = 0; i < LBM_DIRECTIONS; i++) {
        double mass = arriving(cavity, i, cell);
        density += mass;
        for (int axis = 0; axis < 3; axis++)
            momentum[axis] += mass * velocities[i][axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        double flow =
            cavity->kinds[cell] == LBM_LID ? lid_velocity[axis] : momentum[axis] / density;
        along += flow * velocities[direction][axis];
        speed_squared += flow * flow;
    }
    double equilibrium = LBM_WEIGHT(direction) * density *
                         (1 + 3 * along + 4.5 * along * along - 1.5 * speed_squared);
    double before = arriving(cavity, direction, cell);
    return before + LBM_RELAXATION * (equilibrium - before);
}

struct pass {
    struct lbm cavity;
    driver_handle step;
    device_address kinds, leaving;
    struct output next;
};

static void step(struct device *device, void *context)
{
    struct pass *pass = context;
    struct lbm *cavity = &pass->cavity;
    device_launch(device, pass->step,
                  (struct shape){{blocks_for(cavity->cells, LBM_THREADS)}, {LBM_THREADS}},
                  ARGUMENTS(&pass->next.address, &pass->leaving, &pass->kinds, &cavity->nx,
                            &cavity->ny, &cavity->nz));
}

void lbm_run(struct trial *trial)
{
    enum { FLOPS_PER_CELL = 200 };
    struct device *device = trial->device;
    struct lbm cavity = lbm_generate(trial->arena, trial->size);
    size_t populations = LBM_DIRECTIONS * cavity.cells;
    trial_describe(trial, "%d x %d x %d cells", cavity.nx, cavity.ny, cavity.nz);
    trial->result.flops = FLOPS_PER_CELL * (double)cavity.cells;
    trial->result.bytes = (double)(2 * populations * sizeof(float) + cavity.cells);

    struct pass pass = {cavity, trial_kernel(trial, "lbm_step")};
    pass.kinds = device_copy_of(device, cavity.kinds, cavity.cells);
    pass.leaving = device_copy_of(device, cavity.leaving - cavity.margin,
                                  (populations + 2 * cavity.margin) * sizeof(float)) +
                   cavity.margin * sizeof(float);
    pass.next =
        trial_output(trial, (struct output){"population", ELEMENT_FLOAT, populations, 1e-6});
    trial_time(trial, step, &pass);
    trial_check(trial, &pass.next, 1 << 21, lbm_reference, &cavity);
}
