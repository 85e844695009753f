// Multiply-adds and nothing else, in single and double precision.
#include "exercise.h"

// Some 8 ms on any card.
enum { FP32_ROUNDS = 1024, WAVES = 4 };

struct orbits {
    struct exercise exercise;
    const char *kernel;
    int rounds;
    size_t blocks;
    struct tiling sums;
};

// Fused multiply-adds are rounded alike everywhere, so the host's sums match to the last bit.
#define FOLLOW_ORBITS(real, multiply_add, rounds, sums)                                            \
    for (unsigned thread = 0; thread < ORBIT_KINDS; thread++)                                      \
        for (int chain = 0; chain < CHAINS; chain++) {                                             \
            real x = orbit_start(thread, chain);                                                   \
            for (int step = 0; step < (rounds)*STEPS_PER_ROUND; step++)                            \
                x = multiply_add(x, x, (real)ORBIT_CONSTANT);                                      \
            (sums)[thread] += x;                                                                   \
        }

static void queue_orbits(struct exercise *exercise)
{
    struct orbits *orbits = (struct orbits *)exercise;
    rig_launch(exercise->rig, orbits->kernel, orbits->blocks,
               ARGUMENTS(&exercise->output, &orbits->rounds));
}

static const char *check_orbits(struct exercise *exercise)
{
    const struct orbits *orbits = (struct orbits *)exercise;
    return rig_check_tiling(exercise->rig, orbits->sums, orbits->blocks);
}

static struct exercise *prepare(struct rig *rig, enum gpu_metric metric, int rounds,
                                const void *sums, uint32_t sum_size)
{
    struct device *device = rig->device;
    const char *name = metric == METRIC_FP32 ? "orbits_fp32" : "orbits_fp64";
    size_t blocks =
        (size_t)WAVES * device_resident_blocks(device, device_kernel(device, rig->module, name, 0),
                                               BLOCK_THREADS, 0);
    size_t threads = blocks * BLOCK_THREADS;
    uint32_t words_per_sum = sum_size / sizeof(uint32_t);
    device_address output = device_allocate(device, threads * sum_size);
    struct orbits *orbits =
        ARENA_NEW(rig->arena, struct orbits,
                  {rig,
                   {metric, .detail = "multiply-adds",
                    .flops = 2.0 * (double)threads * rounds * STEPS_PER_ROUND * CHAINS},
                   output,
                   threads * sum_size,
                   queue_orbits,
                   check_orbits},
                  name, rounds, blocks,
                  {output, device_copy_of(device, sums, (size_t)ORBIT_KINDS * sum_size),
                   BLOCK_THREADS * words_per_sum, ORBIT_KINDS * words_per_sum, 1});
    return &orbits->exercise;
}

struct exercise *exercise_fp32(struct rig *rig)
{
    float sums[ORBIT_KINDS] = {0};
    FOLLOW_ORBITS(float, fmaf, FP32_ROUNDS, sums)
    struct exercise *exercise = prepare(rig, METRIC_FP32, FP32_ROUNDS, sums, sizeof *sums);
    // NVML's clocks and reasons lag by some 0.2 s, so one load has to last longer than that.
    exercise->soaking_seconds = rig->monitor.health ? 0.3 : 0;
    return exercise;
}

struct exercise *exercise_fp64(struct rig *rig)
{
    int64_t slowness = rig->card->fp32_per_fp64;
    int rounds = FP32_ROUNDS / (slowness >= 1 && slowness <= 64 ? (int)slowness : 64);
    double sums[ORBIT_KINDS] = {0};
    FOLLOW_ORBITS(double, fma, rounds, sums)
    return prepare(rig, METRIC_FP64, rounds, sums, sizeof *sums);
}
