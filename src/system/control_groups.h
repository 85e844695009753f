// The control groups that this process is in.
#pragma once

#include "base/text.h"

// The folders of its groups for a controller, such as "cpu", and of all the groups above them.
strings control_groups_list(struct arena *arena, const char *controller);
// The bytes that it can still take, by the host's free memory and by those groups' limits.
double control_groups_spare_memory(struct arena *arena);
