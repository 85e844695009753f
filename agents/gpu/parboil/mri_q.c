#include "parboil/mri_q.h"

#include "parboil/random.h"
#include "parboil/trial.h"

#include <math.h>

struct mri_q mri_q_generate(struct arena *arena, int size)
{
    static const struct mri_q sizes[] = {{64, 2048}, {128, 8192}, {8, 700}};
    struct mri_q scan = sizes[size];
    size_t side = scan.side;
    scan.voxels = side * side * side;
    float *position = arena_alloc(arena, 3 * scan.voxels * sizeof *position);
    scan.positions = position;
    for (size_t voxel = 0; voxel < scan.voxels; voxel++)
        for (size_t axis = 0, rest = voxel; axis < 3; axis++, rest /= side)
            *position++ = (float)(rest % side) / (float)side - 0.5F;

    struct random random = {6};
    struct mri_q_sample *samples = arena_alloc(arena, scan.sample_count * sizeof *samples);
    float nyquist = (float)side / 2;
    for (int i = 0; i < scan.sample_count; i++) {
        for (int axis = 0; axis < 3; axis++)
            samples[i].k[axis] = random_between(&random, -nyquist, nyquist);
        for (int part = 0; part < 2; part++)
            samples[i].phi[part] = random_between(&random, -1, 1);
    }
    scan.samples = samples;
    return scan;
}

double mri_q_reference(const void *problem, size_t index)
{
    const struct mri_q *scan = problem;
    const float *position = scan->positions + index / 2 * 3;
    double sum = 0;
    for (int i = 0; i < scan->sample_count; i++) {
        const struct mri_q_sample *sample = &scan->samples[i];
        double turns = 0, real = sample->phi[0], imaginary = sample->phi[1];
        for (int axis = 0; axis < 3; axis++)
            turns += (double)sample->k[axis] * position[axis];
        sum += (real * real + imaginary * imaginary) * (index % 2 ? sin : cos)(2 * M_PI * turns);
    }
    return sum;
}

struct pass {
    struct mri_q scan;
    driver_handle sum;
    device_address positions, samples;
    struct output q;
};

static void sum(struct device *device, void *context)
{
    struct pass *pass = context;
    unsigned blocks = pass->scan.voxels / MRI_Q_VOXELS_PER_THREAD / MRI_Q_THREADS;
    device_launch(
        device, pass->sum, (struct shape){{blocks}, {MRI_Q_THREADS}},
        ARGUMENTS(&pass->q.address, &pass->positions, &pass->samples, &pass->scan.sample_count));
}

void mri_q_run(struct trial *trial)
{
    // The phase takes 5, the sums 4, and the sine and the cosine count as one each.
    enum { FLOPS_PER_TERM = 11 };
    struct mri_q scan = mri_q_generate(trial->arena, trial->size);
    size_t samples = scan.sample_count;
    trial_describe(trial, "%d^3 voxels, %zu samples", scan.side, samples);
    trial->result.flops = FLOPS_PER_TERM * (double)(scan.voxels * samples);
    trial->result.bytes =
        (double)(scan.voxels * 5 * sizeof(float) + samples * sizeof *scan.samples);
    trial->result.paced_by = "sines and cosines";

    struct pass pass = {scan, trial_kernel(trial, "mri_q_sum")};
    pass.positions = device_copy_of(trial->device, scan.positions, 3 * scan.voxels * sizeof(float));
    pass.samples = device_copy_of(trial->device, scan.samples, samples * sizeof *scan.samples);
    // In fp32 a phase is off in proportion to its size, and the terms' errors add up at random.
    double tolerance = 2e-6 * scan.side * sqrt((double)samples);
    pass.q =
        trial_output(trial, (struct output){"Q", ELEMENT_FLOAT, 2 * scan.voxels, tolerance, 1e-5});
    trial_time(trial, sum, &pass);
    trial_check(trial, &pass.q, (1 << 23) / samples, mri_q_reference, &scan);
}
