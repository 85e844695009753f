#include "facts/gpu_trace.h"

#include "facts/gpu_board.h"

static const struct record_type kernel_record = RECORD_TYPE(
    traced_kernel, FIELD(traced_kernel, name, FIELD_TEXT, .always = true),
    FIELD(traced_kernel, launches, FIELD_NUMBER), FIELD(traced_kernel, seconds, FIELD_REAL),
    FIELD(traced_kernel, is_debug, FIELD_FLAG));

static const struct record_type site_record = RECORD_TYPE(
    traced_site, FIELD(traced_site, is_wait, FIELD_FLAG), FIELD(traced_site, seconds, FIELD_REAL),
    FIELD(traced_site, path, FIELD_TEXT, .always = true),
    FIELD(traced_site, build_id, FIELD_TEXT, .always = true),
    FIELD(traced_site, offsets, FIELD_NUMBERS), FIELD(traced_site, file, FIELD_TEXT),
    FIELD(traced_site, function, FIELD_TEXT), FIELD(traced_site, line, FIELD_NUMBER));

#define TIME(name) FIELD(gpu_trace, name##_seconds, FIELD_REAL),
#define COUNT(name) FIELD(gpu_trace, name, FIELD_NUMBER),

static const struct record_type trace_record = RECORD_TYPE(
    gpu_trace, FIELD(gpu_trace, pid, FIELD_NUMBER), FIELD(gpu_trace, rank, FIELD_NUMBER),
    FIELD(gpu_trace, untraced, FIELD_TEXT), FIELD(gpu_trace, cards, FIELD_TEXTS),
    GPU_BOARD_TIMES(TIME) GPU_BOARD_COUNTS(COUNT) FIELD(gpu_trace, span, FIELD_REAL),
    FIELD(gpu_trace, is_launch_blocking, FIELD_FLAG), FIELD(gpu_trace, has_lazy_ptx, FIELD_FLAG),
    FIELD(gpu_trace, kernels, FIELD_RECORDS, .record = &kernel_record),
    FIELD(gpu_trace, sites, FIELD_RECORDS, .record = &site_record));

const struct record_type gpu_traces_record =
    RECORD_TYPE(gpu_traces, FIELD(gpu_traces, processes, FIELD_RECORDS, .record = &trace_record),
                FIELD(gpu_traces, gaps, FIELD_RECORDS, .record = &gap_record));
