// Measures the cards, one after the other, as the plan asks.
#pragma once

#include "facts/gpu.h"
#include "facts/gpu_plan.h"

// Why the plan cannot be followed, or NULL.
const char *examination_refusal(struct arena *arena, const struct gpu_plan *plan);
// Fills facts->cards. The driver must be initialised.
void examination_run(struct arena *arena, const struct gpu_plan *plan, struct gpu_facts *facts);
