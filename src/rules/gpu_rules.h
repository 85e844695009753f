// From the measurements of `gpu` to its report.
#pragma once

#include "facts/survey.h"
#include "report/report.h"

// `baseline` is from an earlier report, or NULL.
struct report gpu_judge(struct arena *arena, const struct survey *survey,
                        const struct gpu_section *baseline);
