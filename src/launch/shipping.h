// Sending the agent along with the launch, to hosts that do not have jobdoctor at the same path.
#pragma once

#include "launch/line.h"

// Changes a cloned line so that it carries the agent in variables, and the GPU probe if that fits
// too. Returns the words that unpack and start them on a host, or none if the agent cannot travel.
strings shipping_load(struct arena *arena, struct launch_line *line);

// Whether a launcher's output says that the agent at `path` could not be started.
bool shipping_is_needed(struct arena *arena, strings output, const char *path);
