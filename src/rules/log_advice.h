// What to say about a remark in a log, and what to do next.
#pragma once

#include "report/report.h"
#include "rules/log_messages.h"

// One fault, with the names that the whole log gives for it.
struct log_case {
    const struct log_message *message;
    const char *names[LOG_NAME_COUNT];
    const char *package_file; // in the library folder of the job's Python
    enum log_launcher launcher;
    bool has_ranks; // so its program alone is not the job
};

// One of the message's texts, with the names filled in.
const char *log_case_text(struct arena *arena, const struct log_case *fault, const char *text);
void log_case_advise(struct arena *arena, const struct log_case *fault, struct finding *finding);
