// The running program's own file.
#pragma once

#include "base/text.h"

// The part of it that is needed to run it.
struct bytes own_image(struct arena *arena);
