// Giving the ranks a variable, in the launcher's own terms.
#pragma once

#include "launch/line.h"

// In order of preference.
enum rewrite_style {
    REWRITE_FORWARD, // name the variable, where the launching shell already has the value
    REWRITE_OPTION,  // give the value in an option
    REWRITE_ENV,     // put `env` in front of the application, which always works
};

// Changes a cloned line so that the ranks of one segment see the value.
void line_set_variable(struct arena *arena, struct launch_line *line, struct segment *segment,
                       const char *name, const char *value, enum rewrite_style style);
