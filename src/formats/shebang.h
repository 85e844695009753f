// The "#!" line of a script, as Linux reads it.
#pragma once

#include "base/text.h"

// The interpreter and at most one argument; empty if the content is not such a script.
strings shebang_read(struct arena *arena, struct bytes content);
