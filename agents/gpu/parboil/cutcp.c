#include "parboil/cutcp.h"

#include "parboil/random.h"
#include "parboil/trial.h"

#include <math.h>

#define CELL_LENGTH (CUTCP_CELL_POINTS * CUTCP_SPACING)
// Between neighbours, for the density of atoms in water.
#define ATOM_SPACING 2.15F

static size_t cube(size_t side)
{
    return side * side * side;
}

static size_t cell_of(const struct cutcp_atom *atom, size_t cells)
{
    size_t cell = 0;
    for (int axis = 2; axis >= 0; axis--)
        cell = cell * cells + (size_t)(atom->position[axis] / CELL_LENGTH);
    return cell;
}

static void sort_into_cells(struct arena *arena, struct cutcp *box)
{
    size_t cells = cube(box->cells);
    uint32_t *starts = arena_alloc(arena, (cells + 1) * sizeof *starts);
    struct cutcp_atom *sorted = arena_alloc(arena, box->atom_count * sizeof *sorted);
    for (size_t i = 0; i < box->atom_count; i++)
        starts[cell_of(&box->atoms[i], box->cells)]++;
    for (size_t cell = 0; cell < cells; cell++)
        starts[cell + 1] += starts[cell];
    for (size_t i = 0; i < box->atom_count; i++)
        sorted[--starts[cell_of(&box->atoms[i], box->cells)]] = box->atoms[i];
    box->atoms = sorted;
    box->cell_starts = starts;
}

// A shaken cubic crystal, with the charges of water.
struct cutcp cutcp_generate(struct arena *arena, int size)
{
    static const size_t sides[] = {46, 92, 9};
    size_t side = sides[size];
    struct cutcp box = {(int)ceilf((float)side * ATOM_SPACING / CELL_LENGTH), cube(side)};
    struct cutcp_atom *atoms = arena_alloc(arena, box.atom_count * sizeof *atoms);
    struct random random = {7};
    for (size_t i = 0; i < box.atom_count; i++) {
        for (size_t axis = 0, rest = i; axis < 3; axis++, rest /= side)
            atoms[i].position[axis] =
                ATOM_SPACING * ((float)(rest % side) + random_between(&random, 0.3F, 0.7F));
        atoms[i].charge = random_below(&random, 3) ? 0.417F : -0.834F;
    }
    box.atoms = atoms;
    sort_into_cells(arena, &box);
    return box;
}

double cutcp_reference(const void *problem, size_t point)
{
    const struct cutcp *box = problem;
    size_t side = (size_t)box->cells * CUTCP_CELL_POINTS;
    double position[3], potential = 0;
    for (size_t axis = 0, rest = point; axis < 3; axis++, rest /= side)
        position[axis] = (double)(rest % side) * CUTCP_SPACING;
    for (size_t i = 0; i < box->atom_count; i++) {
        const struct cutcp_atom *atom = &box->atoms[i];
        double x = atom->position[0] - position[0], y = atom->position[1] - position[1];
        double z = atom->position[2] - position[2], squared = x * x + y * y + z * z;
        if (squared < CUTCP_CUTOFF * CUTCP_CUTOFF) {
            double smoothing = 1 - squared / (CUTCP_CUTOFF * CUTCP_CUTOFF);
            potential += atom->charge / sqrt(squared) * smoothing * smoothing;
        }
    }
    return potential;
}

// About how many pairs of an atom and a point lie within the cutoff. Near a face, a part of the
// sphere is empty: 3 c / 16 of depth is lost at each, on average.
static double pairs_within_cutoff(const struct cutcp *box)
{
    double sphere = 4 * M_PI / 3 * pow(CUTCP_CUTOFF / CUTCP_SPACING, 3);
    double kept = 1 - 3 * CUTCP_CUTOFF / 8 / ((double)box->cells * CELL_LENGTH);
    return (double)box->atom_count * sphere * pow(kept, 3);
}

struct pass {
    driver_handle sum;
    unsigned cells;
    device_address atoms, cell_starts;
    struct output potential;
};

static void sum(struct device *device, void *context)
{
    struct pass *pass = context;
    device_launch(device, pass->sum,
                  (struct shape){{pass->cells, pass->cells, pass->cells}, {CUTCP_THREADS}},
                  ARGUMENTS(&pass->potential.address, &pass->atoms, &pass->cell_starts));
}

void cutcp_run(struct trial *trial)
{
    // Along a line of points, r^2 takes 3, the smoothing 3, the root 1, and the product and sum 3.
    enum { FLOPS_PER_PAIR = 10 };
    struct device *device = trial->device;
    struct cutcp box = cutcp_generate(trial->arena, trial->size);
    size_t side = (size_t)box.cells * CUTCP_CELL_POINTS, points = cube(side);
    trial_describe(trial, "%zu atoms, %zu^3 points", box.atom_count, side);
    trial->result.flops = FLOPS_PER_PAIR * pairs_within_cutoff(&box);
    trial->result.bytes = (double)(box.atom_count * sizeof *box.atoms + points * sizeof(float));
    trial->result.paced_by = "square roots";

    struct pass pass = {trial_kernel(trial, "cutcp_sum"), box.cells};
    pass.atoms = device_copy_of(device, box.atoms, box.atom_count * sizeof *box.atoms);
    pass.cell_starts =
        device_copy_of(device, box.cell_starts, (cube(box.cells) + 1) * sizeof(uint32_t));
    pass.potential =
        trial_output(trial, (struct output){"potential", ELEMENT_FLOAT, points, 2e-5, 1e-5});
    trial_time(trial, sum, &pass);
    trial_check(trial, &pass.potential, (1 << 28) / box.atom_count, cutcp_reference, &box);
}
