// What NVML said of a host's cards while the job ran.
#pragma once

#include "facts/loading.h"

struct card_watch {
    gaps gaps;
};

extern const struct record_type card_watch_record;
