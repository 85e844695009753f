// What was measured of one host's cards.
#pragma once

#include "facts/driver.h"

struct gpu_facts {
    struct driver_facts *driver;
};

extern const struct record_type gpu_facts_record;
