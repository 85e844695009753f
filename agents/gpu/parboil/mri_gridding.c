#include "parboil/mri_gridding.h"

#include "parboil/random.h"
#include "parboil/trial.h"

#include <math.h>

// Radial spokes, which crowd the centre as a real scan does.
struct gridding mri_gridding_generate(struct arena *arena, int size)
{
    static const struct gridding sizes[] = {{256, 20750}, {512, 41500}, {16, 101}};
    // On this raster fp32 gets every distance exactly, so the counts have one right answer.
    const double raster = 64, golden_angle = M_PI * (3 - sqrt(5));
    struct gridding scan = sizes[size];
    int length = scan.side / 2;
    scan.sample_count = (size_t)scan.spokes * length;
    struct gridding_sample *sample = arena_alloc(arena, scan.sample_count * sizeof *sample);
    scan.samples = sample;
    struct random random = {11};
    for (int spoke = 0; spoke < scan.spokes; spoke++) {
        double z = 1 - (2.0 * spoke + 1) / scan.spokes, across = sqrt(1 - z * z);
        double way[3] = {across * cos(golden_angle * spoke), across * sin(golden_angle * spoke), z};
        for (int step = 0; step < length; step++, sample++) {
            float radius = (float)step + 0.5F;
            for (int axis = 0; axis < 3; axis++)
                sample->position[axis] =
                    (float)((int)((length - 0.5 + radius * way[axis]) * raster) / raster);
            for (int part = 0; part < 2; part++)
                sample->value[part] = random_between(&random, -1, 1);
            sample->weight = radius * radius / (float)(length * length);
        }
    }
    return scan;
}

static double bessel_i0(double x)
{
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-12 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

void mri_gridding_reference(const struct gridding *scan, int z, double *values, double *counts)
{
    enum { R = GRIDDING_RADIUS };
    for (size_t i = 0; i < scan->sample_count; i++) {
        const struct gridding_sample *sample = &scan->samples[i];
        const float *at = sample->position;
        double dz = (double)at[2] - z;
        if (fabs(dz) >= R)
            continue;
        for (int y = (int)at[1] - R; y <= (int)at[1] + R; y++)
            for (int x = (int)at[0] - R; x <= (int)at[0] + R; x++) {
                double dx = (double)at[0] - x, dy = (double)at[1] - y;
                double depth = 1 - (dx * dx + dy * dy + dz * dz) / (R * R);
                if (depth <= 0 || x < 0 || y < 0 || x >= scan->side || y >= scan->side)
                    continue;
                double weight = bessel_i0(GRIDDING_BETA * sqrt(depth)) * sample->weight;
                size_t point = (size_t)y * scan->side + x;
                values[2 * point] += weight * sample->value[0];
                values[2 * point + 1] += weight * sample->value[1];
                counts[point]++;
            }
    }
}

struct pass {
    struct gridding scan;
    driver_handle spread;
    device_address samples;
    struct output values, counts;
};

static void spread(struct device *device, void *context)
{
    struct pass *pass = context;
    unsigned samples = pass->scan.sample_count;
    device_fill(device, pass->values.address, 0, pass->values.count * sizeof(float));
    device_fill(device, pass->counts.address, 0, pass->counts.count * sizeof(float));
    device_launch(device, pass->spread,
                  (struct shape){{blocks_for(samples, GRIDDING_THREADS)}, {GRIDDING_THREADS}},
                  ARGUMENTS(&pass->values.address, &pass->counts.address, &pass->samples, &samples,
                            &pass->scan.side));
}

// The part of an output that is in one plane.
struct plane {
    size_t first, count;
    double *expected;
};

static struct plane plane_of(struct arena *arena, const struct output *output, int z, int side)
{
    size_t count = output->count / side;
    return (struct plane){z * count, count, arena_alloc(arena, count * sizeof(double))};
}

static double in_plane(const void *problem, size_t index)
{
    const struct plane *plane = problem;
    return plane->expected[index - plane->first];
}

static void check_plane(struct trial *trial, const struct pass *pass, int z)
{
    struct plane values = plane_of(trial->arena, &pass->values, z, pass->scan.side);
    struct plane counts = plane_of(trial->arena, &pass->counts, z, pass->scan.side);
    mri_gridding_reference(&pass->scan, z, values.expected, counts.expected);
    trial_check_range(trial, &pass->values, values.first, values.count, in_plane, &values);
    trial_check_range(trial, &pass->counts, counts.first, counts.count, in_plane, &counts);
}

void mri_gridding_run(struct trial *trial)
{
    // For the distance, the window's series and the three sums.
    enum { FLOPS_PER_PAIR = 56, CHECKED_PLANES = 5 };
    struct gridding scan = mri_gridding_generate(trial->arena, trial->size);
    size_t points = (size_t)scan.side * scan.side * scan.side;
    size_t sample_bytes = scan.sample_count * sizeof *scan.samples;
    double points_per_sample = 4 * M_PI / 3 * pow(GRIDDING_RADIUS, 3);
    trial_describe(trial, "%zu samples into %d^3", scan.sample_count, scan.side);
    trial->result.flops = FLOPS_PER_PAIR * points_per_sample * (double)scan.sample_count;
    trial->result.bytes = (double)(sample_bytes + points * 3 * sizeof(float));
    trial->result.paced_by = "atomic additions";

    struct pass pass = {scan, trial_kernel(trial, "mri_gridding_spread")};
    pass.samples = device_copy_of(trial->device, scan.samples, sample_bytes);
    double tolerance = 1e-5 * bessel_i0(GRIDDING_BETA);
    pass.values =
        trial_output(trial, (struct output){"value", ELEMENT_FLOAT, 2 * points, tolerance});
    pass.counts = trial_output(trial, (struct output){"count", ELEMENT_FLOAT, points});
    trial_time(trial, spread, &pass);
    for (int i = 0; i < CHECKED_PLANES; i++)
        check_plane(trial, &pass, i * (scan.side - 1) / (CHECKED_PLANES - 1));
}
