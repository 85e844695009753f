// What a rank's watcher knows besides the use of MPI. Each part comes from one of its senses,
// covers the run so far, and replaces the part that was sent before.
#pragma once

#include "facts/card_watch.h"
#include "facts/cpu_use.h"
#include "facts/gpu_trace.h"
#include "facts/run_loads.h"

struct run_rank {
    const char *host;
    int64_t rank, size; // the size is 0 if no launcher has said
    double seconds;     // since its command was started
    bool has_ended;

    struct run_loads *loads;
    struct cpu_use *cpu;
    struct gpu_traces *gpu;
    struct card_watch *cards; // from one of the ranks of a host that can reach the same cards
};
typedef VEC(struct run_rank *) run_ranks;

extern const struct record_type run_rank_record;
