// For job_fix.c: the ways of changing a launch line to meet one wish.
#pragma once

#include "facts/survey.h"
#include "launch/line.h"

// Changes a cloned line in the way of that number, and says how in words. NULL if there is no such
// way.
const char *grant_wish(struct arena *arena, const struct survey *survey, const struct wish *wish,
                       int way, struct launch_line *line);
