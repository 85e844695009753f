// The hosts that a command line names.
#pragma once

#include "launch/line.h"

// Those of one segment: its own, or else those of the first segment or the default host file.
strings hosts_of_segment(struct arena *arena, const struct launch_line *line,
                         const struct segment *segment);

// Whether a name from a command line may be the host that calls itself `own_name`.
bool host_is_called(const char *own_name, const char *name);
