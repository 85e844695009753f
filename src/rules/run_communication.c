// Time in MPI and NCCL that no finding explains. NCCL's kernels spin while they wait for other
// ranks, so a card that is always busy may be doing nothing.
#include "rules/run_blame.h"

#include <math.h>

static double time_in(const struct gpu_trace *trace, const char *patterns)
{
    double seconds = 0;
    vec_each (kernel, trace->kernels)
        if (kernel->name && text_matches(kernel->name, patterns))
            seconds += kernel->seconds;
    return fmin(seconds, trace->kernel_seconds);
}

void run_communication_assess(const struct run_case *run, struct clearance *clearance)
{
    const struct gpu_trace *awaited = NULL;
    double in_nccl = 0, in_collectives = 0, least = INFINITY, members = 0;
    vec_each (rank, run->facts->ranks) {
        for (size_t i = 0; (*rank)->gpu && i < (*rank)->gpu->processes.count; i++) {
            const struct gpu_trace *trace = &(*rank)->gpu->processes.items[i];
            const double whole = time_in(trace, "nccl*Kernel_*");
            // The stages of a pipeline differ in their sends and receives by design.
            const double collective = whole - time_in(trace, "nccl*Kernel_SendRecv*");
            members += whole > 0;
            in_nccl += whole;
            in_collectives += collective;
            if (whole > 0 && collective < least) {
                least = collective;
                awaited = trace;
            }
        }
    }
    const double waited = members > 1 ? (in_collectives - members * least) / (members - 1) : 0;
    if (awaited && loss_matters(waited / run->seconds, waited))
        strings_addf(run->arena, &clearance->unsettled,
                     "the others were in NCCL's collectives for %.1f s longer than rank %lld on "
                     "average: they may have waited for it, or for its card",
                     waited, (long long)awaited->rank);
    const struct time_row *mean = run->report->run->time->merged;
    const double seconds = fmax(mean->mpi, in_nccl / fmax(members, 1));
    if (loss_matters(seconds / mean->seconds, seconds) &&
        (run->facts->ranks.count > 1 || members > 1))
        clearance->caveat = text_format(
            run->arena, "%.0f%% of the run went to communication, whose speed was not measured",
            100 * fmin(1, seconds / mean->seconds));
}
