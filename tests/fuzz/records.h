// For the targets whose input is a record in JSON. Random bytes would rarely get past the JSON
// parser, so records.c changes whole values, guided by the record's table of fields.
#pragma once

#include "facts/record.h"
#include "fuzz.h"

// The target defines this.
const struct record_type *fuzzed_record(void);
