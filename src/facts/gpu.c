#include "facts/gpu.h"

const struct record_type gpu_facts_record =
    RECORD_TYPE(gpu_facts, FIELD(gpu_facts, driver, FIELD_RECORD, .always = true,
                                 .record = &driver_facts_record));
