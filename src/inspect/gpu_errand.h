// What an agent does in a rank's place under `gpu -- LAUNCHER`.
#pragma once

#include "facts/gpu.h"
#include "launch/errand.h"

// NULL if another rank of this host does the measuring.
struct gpu_facts *gpu_errand_run(struct arena *arena, const struct errand *errand);
