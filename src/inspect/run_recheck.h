// A launcher may kill a host's watchers along with the rank that the loader has just ended.
#pragma once

#include "facts/run_facts.h"
#include "inspect/job.h"

// If the job ended with the loader's status and some rank's cause was lost, `check` asks again,
// and facts->survey becomes its answer. The application is not started.
void run_recheck(struct arena *arena, const struct job_request *request, struct run_facts *facts);
