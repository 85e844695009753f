// Work that drives one part of a card to its limit, and whose output can be checked.
#pragma once

#include "rig.h"

// Each kind of exercise is a struct that starts with this one.
struct exercise {
    struct rig *rig;
    struct gpu_measurement result; // its metric, detail, flops and bytes; or why it is skipped
    device_address output;
    size_t output_bytes;
    void (*queue)(struct exercise *exercise);
    const char *(*check)(struct exercise *exercise);
    void (*finish)(struct exercise *exercise); // may be NULL
    double soaking_seconds;                    // under load before it is timed, beyond the usual
    bool takes_fastest; // not the median, since other work on the host disturbs it
};

// Each prepares one on a loaded rig.
struct exercise *exercise_memory(struct rig *rig);
struct exercise *exercise_fp32(struct rig *rig);
struct exercise *exercise_fp64(struct rig *rig);
struct exercise *exercise_tensor(struct rig *rig);
struct exercise *exercise_copy(struct rig *rig, enum gpu_metric metric);

bool exercise_can_run(const struct exercise *exercise);
// Wipes the output, so that what an earlier pass wrote cannot pass the check.
void exercise_wipe(struct exercise *exercise);
// The seconds of one pass.
double exercise_time(struct exercise *exercise);
// NVML's readings during further passes.
struct gpu_state *exercise_watch(struct exercise *exercise);
void exercise_finish(struct exercise *exercise);

// Warms up, times, watches, checks and finishes it.
struct gpu_measurement exercise_measure(struct exercise *exercise);
