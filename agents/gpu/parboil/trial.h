// One workload at one size: how it describes itself, is timed, and is compared with its reference.
#pragma once

#include "base/text.h"
#include "parboil/suite.h"

struct trial {
    struct arena *arena; // for inputs, and destroyed with the trial
    struct device *device;
    driver_handle module;
    enum suite_size size;
    struct suite_result result;
};

#define WORKLOAD(stem, name) void stem##_run(struct trial *trial);
#include "parboil/workloads.def"
#undef WORKLOAD

enum element { ELEMENT_FLOAT, ELEMENT_U8, ELEMENT_U16, ELEMENT_U32 };

// An array that kernels write. An element may be off by absolute + relative * |expected|.
struct output {
    const char *name;
    enum element element;
    size_t count;
    double absolute, relative;
    device_address address;
};

void trial_describe(struct trial *trial, const char *format, ...) PRINTF_LIKE(2);
driver_handle trial_kernel(struct trial *trial, const char *name);
// Allocates the array, full of a value that no kernel writes.
struct output trial_output(struct trial *trial, struct output output);

// Times pass(device, context), which must give the same output however often it is called.
// Set `result.flops` and `result.bytes` first.
void trial_time(struct trial *trial, void (*pass)(struct device *, void *), void *context);

// What the output should hold at `index`.
typedef double reference(const void *problem, size_t index);
// The reference for an output that is already worked out, as an array of uint32_t.
reference listed_u32;

void trial_check_range(struct trial *trial, const struct output *output, size_t first, size_t count,
                       reference *expected, const void *problem);
// Checks it all if it has at most `most` elements. Otherwise checks about that many, in runs that
// are scattered over it and include both ends.
void trial_check(struct trial *trial, const struct output *output, size_t most, reference *expected,
                 const void *problem);

static inline unsigned blocks_for(size_t items, size_t per_block)
{
    return (unsigned)((items + per_block - 1) / per_block);
}
