// `check`'s rules under `run`, where what really happened overrules what the model predicts.
#pragma once

#include "rules/run_findings.h"

// The ranks' sightings, with only the faults that the run bears out.
struct survey *run_loading_survey(struct arena *arena, const struct run_facts *facts);

// Adds the findings and gaps of facts->survey.
void run_loading_judge(const struct run_case *run);
