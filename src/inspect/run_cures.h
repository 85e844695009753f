// The user's line, rewritten for each cause of slowness that a launch can cure.
#pragma once

#include "facts/run_facts.h"
#include "inspect/job.h"

struct run_cures run_cures_spell(struct arena *arena, const struct job_request *request,
                                 const struct run_facts *facts);
