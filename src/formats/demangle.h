// C++ symbol names as they were written.
#pragma once

#include "base/text.h"

// The name itself if it is not mangled, or would be unreadably long.
const char *demangle(struct arena *arena, const char *name);
