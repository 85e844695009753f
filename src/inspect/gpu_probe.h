// Runs jobdoctor-gpu, the program that opens the driver, and outlives it if it hangs or crashes.
#pragma once

#include "facts/gpu.h"
#include "facts/gpu_plan.h"

// Its command line, or no words if it is not installed.
strings gpu_probe_words(struct arena *arena, const struct gpu_plan *plan);

// Returns what the probe had found when it ended, with driver->end saying how it did.
// `show_step` may be NULL.
struct gpu_facts *gpu_probe_run(struct arena *arena, const struct gpu_plan *plan,
                                strings environment, double deadline,
                                void (*show_step)(const char *step));

// The facts of a probe that said nothing.
struct gpu_facts *gpu_probe_absent(struct arena *arena, enum probe_end end, const char *why);
