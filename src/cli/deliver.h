// Hands a result to the user. Functions that return int give the exit status.
#pragma once

#include "cli/options.h"
#include "report/report.h"
#include "system/output.h"

// The report goes to `stream`, unless the options name a file.
int deliver_report(struct arena *arena, const struct options *options, struct report *report,
                   enum stream stream);
// The same for one that an earlier run made.
int deliver_saved_report(struct arena *arena, const struct options *options, struct report *report,
                         enum stream stream);
int deliver_text(const char *text, enum stream stream);
int deliver_refusal(const char *format, ...) PRINTF_LIKE(1);

// Reads a saved report, or refuses.
int deliver_load_report(struct arena *arena, const char *path, struct report *report);

// Whether the report will only be shown on a terminal, and not kept.
bool deliver_is_fleeting(const struct options *options, enum stream stream);
