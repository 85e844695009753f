#include "exercise.h"

#include "base/gpu_median.h"
#include "system/host.h"

enum { FEWEST_PASSES = 3, MOST_PASSES = 32, MOST_TRIES = 4 };
static const double warming_seconds = 0.03, timing_seconds = 0.06;

bool exercise_can_run(const struct exercise *exercise)
{
    return !exercise->result.skipped && !exercise->rig->device->error;
}

void exercise_wipe(struct exercise *exercise)
{
    if (exercise->output)
        device_fill(exercise->rig->device, exercise->output, 0xff, exercise->output_bytes);
}

double exercise_time(struct exercise *exercise)
{
    device_start_timer(exercise->rig->device);
    exercise->queue(exercise);
    return device_stop_timer(exercise->rig->device);
}

struct gpu_state *exercise_watch(struct exercise *exercise)
{
    exercise->queue(exercise);
    exercise->queue(exercise);
    struct gpu_state *state = monitor_sample(&exercise->rig->monitor);
    device_wait(exercise->rig->device);
    return state;
}

void exercise_finish(struct exercise *exercise)
{
    if (exercise->finish)
        exercise->finish(exercise);
}

struct timing {
    double fastest, median;
};

static struct timing time_passes(struct exercise *exercise)
{
    double seconds[MOST_PASSES] = {0};
    size_t passes = 0;
    for (double end = host_clock() + timing_seconds;
         exercise_can_run(exercise) && passes < MOST_PASSES &&
         (passes < FEWEST_PASSES || host_clock() < end);)
        seconds[passes++] = exercise_time(exercise);
    double middle = median(seconds, passes);
    return (struct timing){seconds[0], middle};
}

// Undisturbed passes agree closely, so while they scatter there may be a faster one to wait for.
static double time_fastest(struct exercise *exercise)
{
    struct timing timing = time_passes(exercise);
    double fastest = timing.fastest;
    for (int tries = 1; tries < MOST_TRIES && timing.median > 1.01 * fastest; tries++) {
        timing = time_passes(exercise);
        fastest = timing.fastest < fastest ? timing.fastest : fastest;
    }
    return fastest;
}

struct gpu_measurement exercise_measure(struct exercise *exercise)
{
    struct gpu_measurement *result = &exercise->result;
    if (exercise_can_run(exercise))
        exercise_wipe(exercise);
    // An idle card takes a moment to raise its clocks and its link.
    for (double end = host_clock() + warming_seconds + exercise->soaking_seconds;
         exercise_can_run(exercise) && host_clock() < end;)
        exercise_time(exercise);
    result->seconds =
        exercise->takes_fastest ? time_fastest(exercise) : time_passes(exercise).median;
    if (exercise_can_run(exercise)) {
        result->state = exercise_watch(exercise);
        result->wrong = exercise->check(exercise);
    }
    exercise_finish(exercise);
    return *result;
}
