// The memory in which the GPU tracer sums what one process does, and which its watcher reads.
// It has a fixed size and outlives a crash. Times are in nanoseconds.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Names the watcher's socket, to which the tracer sends the board's descriptor.
#define GPU_BOARD_VARIABLE "JOBDOCTOR_GPU_WATCHER"

enum {
    GPU_BOARD_VERSION = 1,
    GPU_BOARD_CARDS = 32,
    GPU_BOARD_KERNELS = 4096,
    GPU_BOARD_NAME = 2048,
    GPU_BOARD_SITES = 64,
    GPU_BOARD_FRAMES = 12,
};

struct gpu_board_kernel {
    int64_t launches, time;
    int32_t name_at; // in `names`
    bool is_debug;
};

struct gpu_board_site {
    int64_t time; // estimated from samples
    bool is_wait;
    char path[512];
    uint8_t build_id[20], build_id_size;
    int64_t offsets[GPU_BOARD_FRAMES]; // innermost first, and 0 after the last
};

// Each of these is the field of struct gpu_trace that has its name, or its name and "_seconds".
#define GPU_BOARD_TIMES(X)                                                                         \
    X(kernel)                                                                                      \
    X(copy)                                                                                        \
    X(busy)                                                                                        \
    X(work)                                                                                        \
    X(waiting)                                                                                     \
    X(launching)                                                                                   \
    X(starved)                                                                                     \
    X(unhidden)                                                                                    \
    X(pageable)                                                                                    \
    X(pinned)                                                                                      \
    X(debug)                                                                                       \
    X(compile)                                                                                     \
    X(own_compile)
#define GPU_BOARD_COUNTS(X)                                                                        \
    X(launches)                                                                                    \
    X(copies)                                                                                      \
    X(submissions)                                                                                 \
    X(waits)                                                                                       \
    X(starved_launches)                                                                            \
    X(pageable_bytes)                                                                              \
    X(pinned_bytes)                                                                                \
    X(first_bytes)                                                                                 \
    X(lost_records)

// A count is raised only after its new item is whole.
struct gpu_board {
    int32_t version;
    char untraced[400];
    char rank_variables[1024]; // NAME=VALUE, a line each
    bool is_launch_blocking, has_lazy_ptx, has_flushed_all;
    _Atomic int32_t card_count, kernel_count, site_count;
    uint8_t cards[GPU_BOARD_CARDS][16];

    int64_t first_work, last_work;
    // Kernels that were not part of a graph; and of their launches, those in `submissions`.
    int64_t single_launches, timed_launches;
#define GPU_BOARD_FIELD(name) int64_t name;
    struct {
        GPU_BOARD_TIMES(GPU_BOARD_FIELD)
    } time;
    GPU_BOARD_COUNTS(GPU_BOARD_FIELD)
#undef GPU_BOARD_FIELD

    struct gpu_board_site sites[GPU_BOARD_SITES];
    struct gpu_board_kernel kernels[GPU_BOARD_KERNELS];
    char names[1 << 20];
};
