// From a log's remarks to its causes.
#pragma once

#include "facts/log.h"
#include "report/report.h"

// The remarks answer log_messages_queries. A log can show a fault but never health, so the verdict
// is "error" or "incomplete".
struct report log_judge(struct arena *arena, const struct log *log);
