// A report as text for a terminal.
#pragma once

#include "report/report.h"

const char *render_text(struct arena *arena, const struct report *report, bool colour);
// Only the headlines and the count.
const char *render_summary(struct arena *arena, const struct report *report, bool colour);
