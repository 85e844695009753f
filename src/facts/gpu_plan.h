// What the GPU probe is asked to do. It travels as one word of JSON.
#pragma once

#include "facts/record.h"

struct gpu_plan {
    bool measures;       // otherwise it only asks the driver, and creates no context
    const char *library; // NULL for libcuda.so.1, searched for as usual
    bool runs_suite;
    strings workloads; // those of the suite to run; all, if empty
    double stress_seconds;
    const char *team; // probes of one host with the same team share out its cards
    double patience;  // how long one step may take before it counts as hung; 0 for no limit
    strings cards;    // the identities of those to measure; all, if empty

    // If set, it only samples the cards, beside a job whose processes have this in their
    // environment.
    const char *watch_mark;
    double watch_delay; // seconds since that job began
};

extern const struct record_type gpu_plan_record;

// Starts each line on which the probe writes its gpu_facts so far. The last line holds them all.
#define GPU_FACTS_MARK "jobdoctor-gpu facts "
