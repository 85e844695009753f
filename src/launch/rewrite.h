// Changing a cloned line, in its launcher's own terms.
#pragma once

#include "launch/line.h"

// In order of preference.
enum rewrite_style {
    REWRITE_FORWARD, // name the variable, where the launching shell already has the value
    REWRITE_OPTION,  // give the value in an option
    REWRITE_ENV,     // put `env` in front of the application, which always works
};

// Makes the ranks of one segment see the value.
void line_set_variable(struct arena *arena, struct launch_line *line, struct segment *segment,
                       const char *name, const char *value, enum rewrite_style style);
// Makes them see the launching shell's value. Not for Hydra, which must be given it.
void line_forward_variable(struct arena *arena, struct launch_line *line, struct segment *segment,
                           const char *name);

// Takes out the segment's own options and `env` words that set the variable.
void segment_drop_variable(struct arena *arena, struct segment *segment, const char *name);

// Puts the option first. `words` must be one that the launcher knows.
void segment_add_option(struct arena *arena, const struct launcher *launcher,
                        struct segment *segment, strings words);
void line_drop_options(struct launch_line *line, enum option_role role);
// Those spelled as one of the space-separated names, dashes aside.
void line_drop_named(struct arena *arena, struct launch_line *line, const char *names);
// Sets one of Open MPI's parameters, in place of any other value that the line gives it.
void line_set_parameter(struct arena *arena, struct launch_line *line, const char *name,
                        const char *value);
void line_drop_parameter(struct launch_line *line, const char *name);
