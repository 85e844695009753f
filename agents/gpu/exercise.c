#include "exercise.h"

#include "base/gpu_median.h"
#include "system/host.h"

enum { FEWEST_PASSES = 3, MOST_PASSES = 32 };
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

struct gpu_measurement exercise_measure(struct exercise *exercise)
{
    struct gpu_measurement *result = &exercise->result;
    double seconds[MOST_PASSES];
    size_t passes = 0;
    if (exercise_can_run(exercise))
        exercise_wipe(exercise);
    // An idle card takes a moment to raise its clocks and its link.
    for (double end = host_clock() + warming_seconds + exercise->soaking_seconds;
         exercise_can_run(exercise) && host_clock() < end;)
        exercise_time(exercise);
    for (double end = host_clock() + timing_seconds;
         exercise_can_run(exercise) && passes < MOST_PASSES &&
         (passes < FEWEST_PASSES || host_clock() < end);)
        seconds[passes++] = exercise_time(exercise);
    if (exercise_can_run(exercise)) {
        double middle = median(seconds, passes);
        result->seconds = exercise->takes_fastest ? seconds[0] : middle;
        result->state = exercise_watch(exercise);
        result->wrong = exercise->check(exercise);
    }
    exercise_finish(exercise);
    return *result;
}
