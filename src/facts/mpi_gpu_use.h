// What the MPI checker asks the GPU tracer in the same process: whether work on the card that the
// program has not waited for uses some memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gpu_question {
    uintptr_t start, end; // both 0 to ask only whether the tracer listens
    bool is_written;      // by MPI
    bool has_holes;
};

// In the order of rising certainty.
enum gpu_conflict {
    CONFLICT_NONE,
    CONFLICT_KERNEL_MAY, // it has a pointer to the memory, and what it does with it is not known
    CONFLICT_KERNEL,
    CONFLICT_COPY_READS,
    CONFLICT_COPY_WRITES,
};

struct gpu_answer {
    enum gpu_conflict conflict;
    char work[120]; // the kernel, or the driver's function
};

// The first call starts the listening. False if the tracer cannot follow the process.
typedef bool gpu_inquiry(const struct gpu_question *question, struct gpu_answer *answer);
#define GPU_INQUIRY "jobdoctor_gpu_inquire"
