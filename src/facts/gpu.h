// What was measured of one host's cards.
#pragma once

#include "facts/record.h"

struct gpu_facts {
    int64_t reserved;
};

extern const struct record_type gpu_facts_record;
