// What was measured of one host's cards. Text is NULL, and a number 0, where it is not known.
#pragma once

#include "facts/driver.h"

enum gpu_metric {
    METRIC_MEMORY,
    METRIC_FP32,
    METRIC_FP64,
    METRIC_TENSOR,
    METRIC_PINNED_UP,
    METRIC_PINNED_DOWN,
    METRIC_PAGEABLE_UP,
    METRIC_PAGEABLE_DOWN,
    METRIC_PEER,
    METRIC_LAUNCH,
    METRIC_ROUND_TRIP,
    METRIC_LARGE_MEMORY, // only checked, not timed
    METRIC_WORKLOAD,
};
extern const char *const gpu_metric_names[];

// Why NVML says that the clocks are held down. It has other reasons, which are harmless.
enum gpu_throttle {
    THROTTLE_CLOCK_SETTING = 0x2,
    THROTTLE_POWER_CAP = 0x4,
    THROTTLE_HARDWARE = 0x8,
    THROTTLE_WARM = 0x20,
    THROTTLE_HOT = 0x40,
    THROTTLE_POWER_BRAKE = 0x80,
    THROTTLE_FAULTS = THROTTLE_HARDWARE | THROTTLE_WARM | THROTTLE_HOT | THROTTLE_POWER_BRAKE,
};

enum gpu_compute_mode { COMPUTE_PROHIBITED = 2, COMPUTE_EXCLUSIVE = 3 };

// NVML's readings while a measurement ran.
struct gpu_state {
    int64_t clock_mhz, memory_mhz, celsius, watts;
    int64_t throttles;
    int64_t link_generation, link_width;
};

struct gpu_measurement {
    enum gpu_metric metric;
    const char *workload; // its name, for METRIC_WORKLOAD
    bool is_large;        // a workload at the size that fills a card
    bool is_sustained;    // from the last third of a stress run
    const char *detail;   // the size, or the other card
    const char *skipped;  // why there is no result
    const char *wrong;    // how the card's output differed from the right one
    double seconds;       // for one pass,
    double flops, bytes;  // which does this much
    const char *paced_by; // what limits a workload, if neither of those does
    struct gpu_state *state;
};

// Another process on the card.
struct gpu_neighbour {
    int64_t pid, memory_bytes;
    const char *name, *user; // unknown from inside a container
    const char *rank;        // in its MPI job
    bool is_new;             // it came while the card was being measured
};

// What NVML says of a card.
struct gpu_health {
    int64_t memory_bytes;
    int64_t limit_watts, default_limit_watts;
    int64_t link_generation, link_width; // the best that card and slot can agree on
    int64_t own_link_generation;         // the card's best in any slot
    int64_t busy_percent;                // before it was measured
    int64_t uncorrected_errors;          // since the driver was loaded
    int64_t remapped_rows;
    bool counts_errors, has_pending_repair, has_failed_repair;
    bool is_partitioned, lacks_persistence;
    VEC(struct gpu_neighbour) neighbours;
};

struct gpu_card {
    int64_t ordinal; // its place in the driver's cards
    int64_t number;  // nvidia-smi's, or else the ordinal
    const char *bus;
    int64_t multiprocessors, clock_khz, fp32_per_fp64;
    int64_t memory_bytes, memory_clock_khz, memory_bus_bits;
    int64_t compute_mode;
    bool has_ecc, is_integrated;
    const char *near_cpus; // set only if the probe may run on none of them

    struct gpu_health *health;
    const char *health_error; // why there is none

    VEC(struct gpu_measurement) measurements;
    int64_t error; // the driver's, if one ended the measurements
    const char *error_name, *failed_step;
};

struct gpu_facts {
    struct driver_facts *driver;
    const char *refusal; // the plan asks for something that the probe does not have
    bool has_kernels;
    bool was_choosy;       // it was asked for particular cards, and left the others alone
    double step_allowance; // seconds that the current step may spend on the host, besides the card
    const char *launch_blocking; // CUDA_LAUNCH_BLOCKING
    VEC(struct gpu_card) cards;  // those that fell to this probe
};

extern const struct record_type gpu_facts_record;
