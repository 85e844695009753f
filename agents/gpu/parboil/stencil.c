#include "parboil/stencil.h"

#include "parboil/random.h"
#include "parboil/trial.h"

static size_t cell_count(const struct stencil *box)
{
    return (size_t)box->nx * box->ny * box->nz;
}

struct stencil stencil_generate(struct arena *arena, int size)
{
    static const struct stencil sizes[] = {{512, 512, 64}, {1024, 1024, 128}, {256, 16, 16}};
    struct stencil box = sizes[size];
    box.cells = random_floats(arena, &(struct random){1}, cell_count(&box), -1, 1);
    return box;
}

double stencil_reference(const void *problem, size_t cell)
{
    const struct stencil *box = problem;
    ptrdiff_t row = box->nx, plane = row * box->ny, at = (ptrdiff_t)cell;
    ptrdiff_t x = at % row, y = at % plane / row, z = at / plane;
    const float *centre = box->cells + cell;
    if (!x || !y || !z || x == box->nx - 1 || y == box->ny - 1 || z == box->nz - 1)
        return *centre;
    double neighbours = (double)centre[-1] + centre[1] + centre[-row] + centre[row] +
                        centre[-plane] + centre[plane];
    return STENCIL_NEIGHBOUR_WEIGHT * neighbours + STENCIL_CENTRE_WEIGHT * (double)*centre;
}

struct pass {
    struct stencil box;
    driver_handle step;
    device_address cells;
    struct output next;
};

static void step(struct device *device, void *context)
{
    struct pass *pass = context;
    struct stencil *box = &pass->box;
    struct shape shape = {
        {box->nx / 4 / STENCIL_THREADS_X, box->ny / STENCIL_THREADS_Y, box->nz / STENCIL_PLANES},
        {STENCIL_THREADS_X, STENCIL_THREADS_Y}};
    device_launch(device, pass->step, shape,
                  ARGUMENTS(&pass->next.address, &pass->cells, &box->nx, &box->ny, &box->nz));
}

void stencil_run(struct trial *trial)
{
    struct stencil box = stencil_generate(trial->arena, trial->size);
    size_t cells = cell_count(&box);
    trial_describe(trial, "%d x %d x %d cells", box.nx, box.ny, box.nz);
    trial->result.flops = 8.0 * (double)cells;
    trial->result.bytes = 2.0 * sizeof(float) * (double)cells;

    struct pass pass = {box, trial_kernel(trial, "stencil_step")};
    pass.cells = device_copy_of(trial->device, box.cells, cells * sizeof(float));
    pass.next = trial_output(trial, (struct output){"cell", ELEMENT_FLOAT, cells, 1e-6});
    trial_time(trial, step, &pass);
    trial_check(trial, &pass.next, 1 << 24, stencil_reference, &box);
}
