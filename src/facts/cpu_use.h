// How a rank's threads fared on their processors.
#pragma once

#include "facts/loading.h"

struct cpu_use {
    gaps gaps;
};

extern const struct record_type cpu_use_record;
