// What the processes of a rank did with CUDA.
#pragma once

#include "facts/loading.h"

struct traced_kernel {
    const char *name; // demangled
    int64_t launches;
    double seconds;
    bool is_debug; // the code that was loaded for it was built with -G
};

// Where the host spent time in launches, or in waiting for the card.
struct traced_site {
    bool is_wait;
    double seconds; // estimated from samples
    const char *path, *build_id;
    numbers offsets; // of the calls that led there in that file, innermost first
    // Filled in after the run, if the file has debug information.
    const char *file, *function;
    int64_t line;
};

// One process that has started the driver.
struct gpu_trace {
    int64_t pid, rank;
    const char
        *untraced; // why CUPTI was not used to the end, or NULL. If set, only `cards` follow.
    strings cards; // those with a context of its own, as NVML writes them: "GPU-1a2b..."
    // Wall time in which a kernel ran, in which a copy (or a fill) did, and in which either did.
    double kernel_seconds, copy_seconds, busy_seconds;
    double waiting_seconds; // that the host was blocked on the card
    int64_t launches, copies;
    VEC(struct traced_kernel) kernels; // those that took longest, in that order
    double span;                       // from its first work on a card to its last

    int64_t submissions, waits; // calls that gave a card work, and that waited for one
    double launching_seconds;   // in calls that gave work and did not block
    // The card's short pauses before work that was not part of a graph, and how many there were.
    double starved_seconds;
    int64_t starved_launches;
    bool is_launch_blocking;
    double unhidden_seconds; // of its pauses, what the kernel before could have covered

    // Bulk copies between host and card, by the kind of the host's memory.
    double pageable_seconds, pinned_seconds;
    int64_t pageable_bytes, pinned_bytes;
    int64_t first_bytes; // in the first copy to, and the first from, each address on the card
    double work_seconds; // in which anything but a bulk copy ran

    double debug_seconds; // in kernels that were built with -G
    // The driver compiled PTX; and the program was in calls by which it hands over PTX of its own.
    double compile_seconds, own_compile_seconds;
    bool has_lazy_ptx; // some of its own is compiled later, outside those calls

    int64_t lost_records;
    VEC(struct traced_site) sites;
};

struct gpu_traces {
    VEC(struct gpu_trace) processes;
    gaps gaps;
};

extern const struct record_type gpu_traces_record;
