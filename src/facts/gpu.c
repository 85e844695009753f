#include "facts/gpu.h"

const char *const gpu_metric_names[] = {
    "memory",
    "fp32",
    "fp64",
    "tensor",
    "pinned to card",
    "pinned from card",
    "pageable to card",
    "pageable from card",
    "to another card",
    "launch",
    "launch and wait",
    "beyond 4 GiB",
    "workload",
    NULL,
};

#define OWN(...) FIELD(gpu_state, __VA_ARGS__)
static const struct record_type state_record =
    RECORD_TYPE(gpu_state, OWN(clock_mhz, FIELD_NUMBER), OWN(memory_mhz, FIELD_NUMBER),
                OWN(celsius, FIELD_NUMBER), OWN(watts, FIELD_NUMBER), OWN(throttles, FIELD_NUMBER),
                OWN(link_generation, FIELD_NUMBER), OWN(link_width, FIELD_NUMBER));
#undef OWN

#define OWN(...) FIELD(gpu_measurement, __VA_ARGS__)
static const struct record_type measurement_record = RECORD_TYPE(
    gpu_measurement, OWN(metric, FIELD_CHOICE, .always = true, .choices = gpu_metric_names),
    OWN(workload, FIELD_TEXT), OWN(is_large, FIELD_FLAG), OWN(is_sustained, FIELD_FLAG),
    OWN(detail, FIELD_TEXT), OWN(skipped, FIELD_TEXT), OWN(wrong, FIELD_TEXT),
    OWN(seconds, FIELD_REAL), OWN(flops, FIELD_REAL), OWN(bytes, FIELD_REAL),
    OWN(paced_by, FIELD_TEXT), OWN(state, FIELD_RECORD, .record = &state_record));
#undef OWN

#define OWN(...) FIELD(gpu_neighbour, __VA_ARGS__)
static const struct record_type neighbour_record = RECORD_TYPE(
    gpu_neighbour, OWN(pid, FIELD_NUMBER), OWN(memory_bytes, FIELD_NUMBER), OWN(name, FIELD_TEXT),
    OWN(user, FIELD_TEXT), OWN(rank, FIELD_TEXT), OWN(is_new, FIELD_FLAG));
#undef OWN

#define OWN(...) FIELD(gpu_health, __VA_ARGS__)
static const struct record_type health_record =
    RECORD_TYPE(gpu_health, OWN(memory_bytes, FIELD_NUMBER), OWN(limit_watts, FIELD_NUMBER),
                OWN(default_limit_watts, FIELD_NUMBER), OWN(link_generation, FIELD_NUMBER),
                OWN(link_width, FIELD_NUMBER), OWN(own_link_generation, FIELD_NUMBER),
                OWN(busy_percent, FIELD_NUMBER), OWN(uncorrected_errors, FIELD_NUMBER),
                OWN(remapped_rows, FIELD_NUMBER), OWN(counts_errors, FIELD_FLAG),
                OWN(has_pending_repair, FIELD_FLAG), OWN(has_failed_repair, FIELD_FLAG),
                OWN(is_partitioned, FIELD_FLAG), OWN(lacks_persistence, FIELD_FLAG),
                OWN(neighbours, FIELD_RECORDS, .record = &neighbour_record));
#undef OWN

#define OWN(...) FIELD(gpu_card, __VA_ARGS__)
static const struct record_type card_record = RECORD_TYPE(
    gpu_card, OWN(ordinal, FIELD_NUMBER), OWN(number, FIELD_NUMBER), OWN(bus, FIELD_TEXT),
    OWN(multiprocessors, FIELD_NUMBER), OWN(clock_khz, FIELD_NUMBER),
    OWN(fp32_per_fp64, FIELD_NUMBER), OWN(memory_bytes, FIELD_NUMBER),
    OWN(memory_clock_khz, FIELD_NUMBER), OWN(memory_bus_bits, FIELD_NUMBER),
    OWN(compute_mode, FIELD_NUMBER), OWN(has_ecc, FIELD_FLAG), OWN(is_integrated, FIELD_FLAG),
    OWN(near_cpus, FIELD_TEXT), OWN(health, FIELD_RECORD, .record = &health_record),
    OWN(health_error, FIELD_TEXT), OWN(measurements, FIELD_RECORDS, .record = &measurement_record),
    OWN(error, FIELD_NUMBER), OWN(error_name, FIELD_TEXT), OWN(failed_step, FIELD_TEXT));
#undef OWN

#define OWN(...) FIELD(gpu_facts, __VA_ARGS__)
const struct record_type gpu_facts_record = RECORD_TYPE(
    gpu_facts, OWN(driver, FIELD_RECORD, .always = true, .record = &driver_facts_record),
    OWN(refusal, FIELD_TEXT), OWN(has_kernels, FIELD_FLAG), OWN(was_choosy, FIELD_FLAG),
    OWN(step_allowance, FIELD_REAL), OWN(launch_blocking, FIELD_TEXT),
    OWN(cards, FIELD_RECORDS, .record = &card_record));
