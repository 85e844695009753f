// Samples every card through NVML while a job runs. It never starts the driver's CUDA side.
#pragma once

#include "facts/gpu_plan.h"

// Returns only if there is nothing to watch, or nobody reads any more.
void vigil_keep(struct arena *arena, const struct gpu_plan *plan);
