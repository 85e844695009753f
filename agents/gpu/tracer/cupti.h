// CUPTI, opened at run time. Its types are declared here, so that no toolkit is needed. They are
// the leading fields of its records, which have stayed in place from CUDA 11.8 to 13.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As cuptiGetVersion counts: CUDA 11.8, and the last of CUDA 13.
enum { CUPTI_OLDEST = 18, CUPTI_NEWEST = 139999 };

enum { CUPTI_TAKEN = 39, CUPTI_FORCED = 1 };
enum { DOMAIN_DRIVER = 1, DOMAIN_RESOURCE = 3 };
enum { RESOURCE_CONTEXT_CREATED = 1, RESOURCE_MODULE_LOADED = 6 };
enum {
    RECORD_COPY = 1,
    RECORD_FILL = 2,
    RECORD_KERNEL = 10,
    RECORD_PEER_COPY = 22,
    RECORD_JIT = 52
};
enum { COPY_TO_CARD = 1, COPY_FROM_ARRAY = 4 }; // the first and last kinds between host and card
enum { MEMORY_PAGEABLE = 1 };
enum { JIT_COMPILE = 3 };

struct cupti_kernel {
    uint32_t kind, unused_1[3];
    uint64_t start, end, unused_2[9];
    const char *name;
    uint64_t unused_3[4], graph_node;
};

// Fills and copies between cards have the same `bytes`, `start` and `end`.
struct cupti_copy {
    uint32_t kind;
    uint8_t direction, source_memory, target_memory, flags;
    uint64_t bytes, start, end, unused[4], graph_node;
};

struct cupti_jit {
    uint32_t kind, entry, operation, device;
    uint64_t start, end;
};

struct cupti_call {
    uint32_t is_exit;
    const char *function;
    const void *parameters;
    const int *result;
    const char *kernel;
    void *context;
    uint32_t context_id;
    uint64_t *kept; // from the entry to the exit
};

struct cupti_module {
    uint32_t id;
    size_t size;
    const char *cubin;
};

struct cupti_resource {
    void *context, *stream;
    const struct cupti_module *module;
};

typedef void cupti_callback(void *unused, int domain, uint32_t id, const void *details);
typedef void cupti_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void cupti_delivery(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                            size_t used);

extern struct cupti {
    void *library;
#define CUPTI_CALL(name, symbol, ...) int (*name)(__VA_ARGS__);
#include "cupti.def"
#undef CUPTI_CALL
} cupti;

// Fills `cupti` from a copy that suits the driver. Returns NULL, or why there is none.
const char *cupti_open(int driver_version);
// How many copies of CUPTI the process has loaded.
int cupti_count_copies(void);
