// GPU code that was built for a debugger, or not for this card.
#include "rules/run_traces.h"

#include <math.h>

static const char *debug_kernels(struct arena *arena, const struct gpu_trace *trace)
{
    strings names = {0};
    vec_each (kernel, trace->kernels)
        if (kernel->is_debug)
            vec_push(arena, &names, kernel->name);
    return names.count ? strings_phrase(arena, names, 2) : "many small kernels";
}

void run_builds_judge(const struct run_case *run, traced_processes all)
{
    struct loss_draft debug = {0}, compiled = {0};
    vec_each (process, all) {
        const struct gpu_trace *trace = process->trace;
        const struct run_rank *rank = &process->rank;
        const double unoptimised = fmin(trace->debug_seconds, trace->kernel_seconds);
        loss_draft_add(
            run, &debug, rank, unoptimised / rank->seconds,
            "rank %lld spent %.1f s in code that was loaded with a debugger's tables: %s",
            (long long)rank->rank, unoptimised, debug_kernels(run->arena, trace));
        // PTX that the program writes as it runs could not have been built ahead.
        const double compiling =
            trace->has_lazy_ptx ? 0 : trace->compile_seconds - trace->own_compile_seconds;
        loss_draft_add(run, &compiled, rank, compiling / rank->seconds,
                       "on rank %lld the driver compiled embedded PTX for %.1f s, for want of "
                       "machine code for this card",
                       (long long)rank->rank, compiling);
    }
    loss_draft_report(run, &debug, CODE_GPU_DEBUG_BUILD, BLAME_APPLICATION,
                      "kernels were built with -G, and so not optimised",
                      "rebuild without -G; -lineinfo keeps source lines at no cost");
    loss_draft_report(run, &compiled, CODE_CUDA_PTX_ONLY, BLAME_APPLICATION,
                      "kernels were compiled from PTX as the job ran",
                      "rebuild with machine code for this card (nvcc -arch=native), or let the "
                      "driver keep its cache (CUDA_CACHE_DISABLE, CUDA_CACHE_MAXSIZE)");
}
