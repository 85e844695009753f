// What the processes of a rank did with CUDA.
#pragma once

#include "facts/loading.h"

struct traced_kernel {
    const char *name; // demangled
    int64_t launches;
    double seconds;
};

// One process that has started the driver.
struct gpu_trace {
    int64_t pid, rank;
    const char *untraced; // why CUPTI was not used, or NULL
    strings cards;        // those with a context of its own, as NVML writes them: "GPU-1a2b..."
    // Wall time in which a kernel ran, in which a copy did, and in which either did.
    double kernel_seconds, copy_seconds, busy_seconds;
    double waiting_seconds; // that the host was blocked on the card
    int64_t launches, copies;
    VEC(struct traced_kernel) kernels;
};

struct gpu_traces {
    VEC(struct gpu_trace) processes;
    gaps gaps;
};

extern const struct record_type gpu_traces_record;
