// `check`: a command, on every host that it would use.
#pragma once

#include "facts/survey.h"
#include "fix/job_fix.h"
#include "launch/command.h"
#include "system/files.h"

struct job_request {
    const struct files *files;
    strings environment;
    struct command command;
    strings marks; // the words that the user has marked as applications
    double timeout;
    bool wants_tree;
    bool may_allocate;
    appraiser *appraise;
    bool reveals; // the report is only shown, so its commands may hold secret values
};

// Returns why the command cannot be checked, or NULL.
const char *job_survey(struct arena *arena, const struct job_request *request,
                       struct survey *survey);

// For a survey that the ranks made as they ran: adds what only the launching host knows, and a
// fix for the whole line. Nothing is launched.
void job_complete_survey(struct arena *arena, const struct job_request *request, bool has_failed,
                         struct survey *survey);
