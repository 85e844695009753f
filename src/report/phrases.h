// Wording that the text and the HTML share.
#pragma once

#include "report/report.h"

// "confirmed on 3 hosts"
const char *fix_standing(struct arena *arena, const struct fix *fix);
// "solver.c:41, in halo"
const char *location_words(struct arena *arena, const struct location *location);
// "1 error", "3 hosts", "0.6 s"
strings report_tally(struct arena *arena, const struct report *report);
