// Launches and waits that are so many that the card idles between them.
#include "rules/run_traces.h"

#include <math.h>

// What a launch and a wait cost on the fastest hosts, and how long an empty kernel runs.
static const double best_launch = 2e-6, best_wait = 4e-6, empty_kernel = 1e-6;

// The card's short pauses, as far as the host spent them in the driver and not on work of its own.
static double time_starved(const struct traced *process)
{
    const struct gpu_trace *trace = process->trace;
    const double launches = (double)trace->starved_launches;
    const double waits = fmin((double)trace->waits, launches);
    const double in_driver =
        trace->launching_seconds + fmax(0, trace->waiting_seconds - trace->busy_seconds);
    // Another stream's work may have filled what looked like a pause.
    const double paused = fmin(trace->starved_seconds, trace->span - trace->busy_seconds);
    const double lost =
        fmin(paused + launches * empty_kernel, in_driver) - tracer_cost(launches, waits);
    return process->is_crowded ? fmin(lost, launches * best_launch + waits * best_wait) : lost;
}

// Where the program would have waited anyway, the variable costs nothing.
static double time_blocked(const struct traced *process)
{
    const struct gpu_trace *trace = process->trace;
    const double launches = (double)trace->launches;
    const double lost = process->is_crowded
                            ? fmin(trace->unhidden_seconds, launches * best_wait)
                            : trace->unhidden_seconds - tracer_cost(launches, launches);
    return lost * (1 - (double)trace->waits / (double)trace->submissions);
}

static const char *describe(struct arena *arena, const struct traced *process)
{
    const struct gpu_trace *trace = process->trace;
    text_buffer text = {0};
    text_print(arena, &text, "rank %lld ", (long long)process->rank.rank);
    if (trace->launches >= trace->copies)
        text_print(arena, &text, "launched %lld kernels of %.1f us on average",
                   (long long)trace->launches,
                   1e6 * trace->kernel_seconds / fmax(1, (double)trace->launches));
    else
        text_print(arena, &text, "made %lld copies of %.1f us on average", (long long)trace->copies,
                   1e6 * trace->copy_seconds / (double)trace->copies);
    text_print(arena, &text, " and waited %lld time%s; the card was busy for %.1f of %.1f s",
               (long long)trace->waits, text_plural((size_t)trace->waits), trace->busy_seconds,
               trace->span);
    return text_finish(text);
}

void run_launches_judge(const struct run_case *run, traced_processes all)
{
    struct loss_draft blocked = {0}, waiting = {0}, small = {0};
    vec_each (process, all) {
        const struct gpu_trace *trace = process->trace;
        const bool is_blocked = trace->is_launch_blocking && trace->waits * 2 < trace->submissions;
        const bool waits_often = trace->waits * 4 > trace->starved_launches;
        struct loss_draft *draft = is_blocked ? &blocked : waits_often ? &waiting : &small;
        const double lost = is_blocked ? time_blocked(process) : time_starved(process);
        loss_draft_add(run, draft, &process->rank, lost / process->rank.seconds, "%s",
                       describe(run->arena, process));
    }
    struct finding *blocking =
        loss_draft_report(run, &blocked, CODE_GPU_LAUNCH_BLOCKING, BLAME_LAUNCH,
                          "CUDA_LAUNCH_BLOCKING=1 makes the host wait for every kernel",
                          "unset CUDA_LAUNCH_BLOCKING, which is for debugging");
    run_case_offer(run, blocking, run->facts->cures.unblocked);
    traced_locate(run,
                  loss_draft_report(run, &waiting, CODE_GPU_LAUNCH_BOUND, BLAME_APPLICATION,
                                    "the host waits for the card after each small piece of work",
                                    "synchronise, or read a value back, only where the host needs "
                                    "the result, and give the card larger pieces"),
                  all, true);
    traced_locate(run,
                  loss_draft_report(run, &small, CODE_GPU_LAUNCH_BOUND, BLAME_APPLICATION,
                                    "the card waits for many tiny launches",
                                    "give each kernel more work, fuse kernels, or replay them as "
                                    "a CUDA graph"),
                  all, false);
}
