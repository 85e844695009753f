// A job's line as text for a shell, and keeping the user's secrets out of reports.
#pragma once

#include "launch/line.h"

// Whether reports may hold the variable's value.
bool variable_bears_on_diagnosis(const char *name);

// Unless `reveals`, the value of any other variable is written as a reference to it, and
// `references` gains the names that the user's shell must then have set.
const char *line_spell(struct arena *arena, const struct launch_line *line, bool reveals,
                       strings *references);

// Text from another program, with the line's and the environment's secret values taken out.
const char *line_scrub(struct arena *arena, const struct launch_line *line, const char *text);
