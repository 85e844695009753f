// One option of a launcher.
#pragma once

#include "launch/launcher.h"

struct launch_option {
    const struct option_spec *spec;
    strings words; // as written
    strings values;
};
typedef VEC(struct launch_option) launch_options;

// Reads the option at the front of `words`. Its spec is NULL if it is unknown or cut short.
struct launch_option option_read(struct arena *arena, const struct launcher *launcher,
                                 strings words);
