// How a rank's threads fared on their processors. A thread is busy in an interval between two
// samples if it ran, or was ready to, for much of it.
#pragma once

#include "facts/loading.h"

// A process outside the job that ran on the rank's processors while the rank waited for them.
struct cpu_neighbour {
    int64_t pid;
    const char *name;
    double load; // in processors
};

struct cpu_use {
    const char *machine;  // the same for hosts that are containers under one kernel
    double seconds;       // that the samples cover
    double cpu_seconds;   // of all the rank's processes
    double running;       // wall time with work on a processor
    double demand;        // the time for which busy threads ran or were ready to, added up
    double lost;          // the time for which a busy thread was ready but did not run, on average
    double crowded;       // the part of that which is due to its own threads outnumbering `cpus`
    double in_io;         // wall time in which it did not run, and waited for a disk or the like
    double throttled;     // by its control group's quota
    int64_t most_threads; // that were busy at once
    numbers cpus;         // those that its busy threads might use for much of that time
    int64_t host_cpus;
    numbers busy_milliseconds; // of each of `cpus`, whoever used it
    double stolen;             // from `cpus` by the hypervisor, added up
    struct cpu_neighbour *neighbour;
    gaps gaps;
};

extern const struct record_type cpu_use_record;
