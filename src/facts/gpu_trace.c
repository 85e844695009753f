#include "facts/gpu_trace.h"

const struct record_type gpu_traces_record =
    RECORD_TYPE(gpu_traces, FIELD(gpu_traces, gaps, FIELD_RECORDS, .record = &gap_record));
