// The same job for another launcher.
#pragma once

#include "facts/survey.h"
#include "launch/line.h"

// Changes a cloned line to use the launcher at `path`. Between families, the ranks keep the hosts
// that `seen` shows them on, and options with no counterpart are left out. False if it is no
// launcher.
bool line_translate(struct arena *arena, struct launch_line *line, const char *path,
                    sightings seen);
