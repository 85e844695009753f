// The programs and libraries that come with jobdoctor, found from its own location.
#pragma once

#include "base/text.h"

#define HELPER_PROBE "jobdoctor-gpu"
// Where an agent that was sent along has the probe that came with it.
#define HELPER_SENT_PROBE_VARIABLE "JOBDOCTOR_SENT_PROBE"

// NULL if it is not installed.
const char *helper_path(struct arena *arena, const char *name);

// A path to the same file that LD_PRELOAD and LD_AUDIT can hold, or NULL. The loader has no
// quoting, so an awkward folder is reached through a link in the user's cache.
const char *helper_path_for_loader(struct arena *arena, const char *path);
