// Copies between host and card that left the card idle.
#include "rules/run_traces.h"

#include <math.h>

// Bytes a second that no healthy host is thought to exceed.
static const double best_pageable_rate = 25e9, best_pinned_rate = 60e9;

// The time in which only bulk copies ran, without each place's first.
static double time_lost(const struct traced *process)
{
    const struct gpu_trace *trace = process->trace;
    const double bytes = (double)(trace->pageable_bytes + trace->pinned_bytes);
    double alone = trace->busy_seconds - trace->work_seconds;
    if (process->is_crowded)
        alone = fmin(alone, (double)trace->pageable_bytes / best_pageable_rate +
                                (double)trace->pinned_bytes / best_pinned_rate);
    return bytes > 0 ? alone * fmax(0, 1 - (double)trace->first_bytes / bytes) : 0;
}

void run_copies_judge(const struct run_case *run, traced_processes all)
{
    struct loss_draft pageable = {0}, excessive = {0};
    vec_each (process, all) {
        const struct gpu_trace *trace = process->trace;
        const bool is_pageable = trace->pageable_seconds > trace->pinned_seconds;
        const double lost = time_lost(process);
        const double bytes = (double)(is_pageable ? trace->pageable_bytes : trace->pinned_bytes);
        const double seconds = is_pageable ? trace->pageable_seconds : trace->pinned_seconds;
        // Pinned copies are as fast as the link: they are a fault only if they outweigh the work.
        if (seconds > 0 && (is_pageable || lost > trace->work_seconds))
            loss_draft_add(run, is_pageable ? &pageable : &excessive, &process->rank,
                           lost / process->rank.seconds,
                           "rank %lld moved %.1f GB of %s memory in %.1f s (%.1f GB/s); its "
                           "kernels took %.1f s",
                           (long long)process->rank.rank, bytes / 1e9,
                           is_pageable ? "pageable" : "pinned", seconds, bytes / 1e9 / seconds,
                           trace->kernel_seconds);
    }
    traced_locate(run,
                  loss_draft_report(run, &pageable, CODE_GPU_COPY_BOUND, BLAME_APPLICATION,
                                    "the card waits for copies of pageable memory",
                                    "keep the data on the card, or pin the host's buffers "
                                    "(cudaMallocHost, cudaHostRegister, pin_memory=True)"),
                  all, true);
    traced_locate(run,
                  loss_draft_report(run, &excessive, CODE_GPU_COPY_BOUND, BLAME_APPLICATION,
                                    "the card spends longer on copies than on kernels",
                                    "keep the data on the card between kernels, or copy on a "
                                    "second stream while they run"),
                  all, true);
}
