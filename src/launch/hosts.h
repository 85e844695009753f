// The hosts that a command line, or the allocation that it runs in, names.
#pragma once

#include "launch/line.h"

// Those on the line or in its host file: the segment's own, or else the first segment's.
strings hosts_named(struct arena *arena, const struct launch_line *line,
                    const struct segment *segment);
// Those, or else the allocation's.
strings hosts_of_segment(struct arena *arena, const struct launch_line *line,
                         const struct segment *segment);

// From Slurm's notation: "n[01-03,7],login".
strings hosts_expand(struct arena *arena, const char *list);

// The part of a name by which it can be matched to what a host calls itself.
const char *host_short_name(struct arena *arena, const char *name);
