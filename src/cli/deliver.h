// Hands a result to the user, and gives the exit status for it.
#pragma once

#include "cli/options.h"
#include "report/report.h"

enum status { STATUS_OK, STATUS_ERROR_FOUND, STATUS_USAGE, STATUS_UNANSWERED };

enum status deliver_report(struct arena *arena, const struct options *options,
                           const struct report *report);
enum status deliver_text(const char *text);

// Whether the report will only be shown on a terminal, and not kept.
bool deliver_is_fleeting(const struct options *options);
