// For the targets that end in a report.
#pragma once

#include "fuzz.h"
#include "report/report.h"

// Puts the report through every renderer, and reads its JSON back.
void render_all(struct arena *arena, const struct report *report);
