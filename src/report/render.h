// A report as text for a terminal, or as a web page.
#pragma once

#include "report/report.h"

const char *render_text(struct arena *arena, const struct report *report, bool colour);
// One file that needs no other, and no script.
const char *render_html(struct arena *arena, const struct report *report);
// Only the headlines and the count.
const char *render_summary(struct arena *arena, const struct report *report, bool colour);
