// The workloads of the Parboil benchmarks, each timed on a card and checked against plain C.
#pragma once

#include "device.h"

enum suite_size {
    SUITE_PARBOIL_SIZE,
    SUITE_LARGE_SIZE, // far beyond the caches, in at most 3 GB of the card's memory
    SUITE_TEST_SIZE,  // for tests and compute-sanitizer: too small to say anything about speed
};

struct suite_result {
    const char *size;    // "512 x 512 x 64 cells"
    const char *skipped; // why there is no result. If set, only `size` means anything besides.
    double seconds;      // the card's time for one pass, without copies to or from the host
    // The least that one pass takes: fp32 operations, of which a multiply-add is two, and bytes of
    // the card's memory. The bound is the longer of their two times.
    double flops, bytes;
    // What sets the pace where those two do not, such as "the latency of atomics". If it is set, a
    // healthy card may be far from the bound, on either side.
    const char *paced_by;
    size_t checked;       // how many outputs were compared with the reference
    const char *mismatch; // the first that differed, or NULL if all matched
};

size_t suite_count(void);
const char *suite_name(size_t workload);

// The strings are in the device's arena. Calls device_release(). Too little free memory, on
// the card or the host, only skips the workload; any other failure of the driver skips it and also
// stays in `device->error`.
struct suite_result suite_run(struct device *device, size_t workload, enum suite_size size,
                              double spare_host_bytes);
