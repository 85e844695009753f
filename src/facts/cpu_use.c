#include "facts/cpu_use.h"

const struct record_type cpu_use_record =
    RECORD_TYPE(cpu_use, FIELD(cpu_use, gaps, FIELD_RECORDS, .record = &gap_record));
