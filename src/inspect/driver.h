// Asks the NVIDIA driver about itself, through the GPU probe. No context is created.
#pragma once

#include "facts/driver.h"

// Returns by `deadline`, on the host clock, and never NULL. With no `libcuda_path`, the driver is
// searched for as usual under `environment`. No other group of children may exist meanwhile.
struct driver_facts *driver_ask(struct arena *arena, strings environment, const char *libcuda_path,
                                double deadline);
