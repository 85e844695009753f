// Joins the ranks' remedies into one command line, and probes that line to confirm it.
#pragma once

#include "launch/attempt.h"

// Sets survey->job_fix, if one line cures every fault. With `reveals`, it may hold secret values.
void job_fix_find(const struct probe *probe, bool reveals, struct survey *survey);
