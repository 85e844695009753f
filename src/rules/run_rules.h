// From what was seen under `run` to its report.
#pragma once

#include "facts/run_facts.h"
#include "report/report.h"

struct report run_rules_judge(struct arena *arena, const struct run_facts *facts);
