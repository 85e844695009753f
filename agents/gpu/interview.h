// Opens the driver, and asks it what can be asked without a context.
#pragma once

#include "facts/gpu.h"

// Fills facts->driver. A NULL `library` is searched for as usual.
void interview_driver(struct arena *arena, const char *library, struct gpu_facts *facts);
