// `run --check-gpu`: the quick benchmark, once the job has ended, on the cards that it used.
#pragma once

#include "inspect/run_job.h"

// Sets facts->benchmark, or adds why it could not to facts->gaps.
void run_benchmark(struct arena *arena, const struct run_request *request, struct run_facts *facts);
