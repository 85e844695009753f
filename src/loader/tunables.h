// The settings in GLIBC_TUNABLES.
#pragma once

#include "base/text.h"

// The last value that is given for the name, or NULL.
const char *tunable_text(struct arena *arena, strings environment, const char *name);
uint64_t tunable_number(struct arena *arena, strings environment, const char *name, uint64_t usual);
