#include "facts/run_loads.h"

const struct record_type run_loads_record =
    RECORD_TYPE(run_loads, FIELD(run_loads, gaps, FIELD_RECORDS, .record = &gap_record));
