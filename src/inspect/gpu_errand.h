// What an agent does in a rank's place under `gpu -- LAUNCHER`.
#pragma once

#include "facts/gpu.h"
#include "facts/gpu_plan.h"
#include "launch/errand.h"

// The command words of an errand that carries out `plan`.
strings gpu_errand_words(struct arena *arena, const struct gpu_plan *plan);

// What the rank's driver says, and the measurements of the cards that fell to this rank.
struct gpu_facts *gpu_errand_run(struct arena *arena, const struct errand *errand);
