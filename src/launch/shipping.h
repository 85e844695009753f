// Sending jobdoctor along with the launch, to hosts that do not have it at the same path.
#pragma once

#include "launch/line.h"

// Changes a cloned line so that it carries this program in variables. Returns the words that unpack
// and start it on a host, or none if it is too large to travel so.
strings shipping_load(struct arena *arena, struct launch_line *line);

// Whether a launcher's output says that the agent at `path` could not be started.
bool shipping_is_needed(struct arena *arena, strings output, const char *path);
