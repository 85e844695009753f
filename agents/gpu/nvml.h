// NVML, opened at run time. Its few types are declared here, so that no toolkit is needed.
#pragma once

#include <stdint.h>

struct arena;

typedef void *nvml_card;

struct nvml_memory {
    uint64_t total, free, used;
};

struct nvml_use {
    unsigned busy_percent, memory_percent;
};

struct nvml_process {
    unsigned pid;
    uint64_t memory_bytes; // all ones if it is not known
    unsigned instance, compute_instance;
};

struct nvml_sample {
    unsigned pid;
    uint64_t stamp; // microseconds since 1970
    unsigned busy_percent, memory_percent, encoder_percent, decoder_percent;
};

enum { NVML_NOT_FOUND = 6 };
enum { NVML_SM_CLOCK = 1, NVML_MEMORY_CLOCK = 2, NVML_CHIP_SENSOR = 0 };
enum { NVML_UNCORRECTED = 1, NVML_SINCE_LOADING = 0 };

// Each returns NVML's result code, which is 0 for success.
extern struct nvml {
#define NVML_CALL(name, symbol, ...) int (*name)(__VA_ARGS__);
#include "nvml.def"
#undef NVML_CALL
} nvml;

// Fills `nvml`, and returns NULL or why NVML is of no use.
const char *nvml_open(struct arena *arena);

// The value of a call whose last parameter is an `unsigned *`, or 0 if it fails.
#define NVML_READ(name, ...)                                                                       \
    ({                                                                                             \
        unsigned value_ = 0;                                                                       \
        nvml.name(__VA_ARGS__, &value_) == 0 ? value_ : 0;                                         \
    })
