// The messages that are recognised in a job's log, and what each means.
#pragma once

#include "facts/log.h"
#include "report/codes.h"

// The first four can explain a failure, and a log's heaviest stands for the rest.
enum log_weight {
    LOG_CAUSE,   // each is an error
    LOG_SIGN,    // may follow from something else; the earliest is the error
    LOG_SUSPECT, // an error if the job ended with it, and a warning if not
    LOG_ENDING,  // says only that the job failed
    LOG_WARNING,
    LOG_NOTE,
    LOG_CLUE,     // no finding, but worth a look when nothing explains the failure
    LOG_CONTEXT,  // gives only names
    LOG_HARMLESS, // keeps its line from a later wording
};

// Which of jobdoctor's commands settles it.
enum next_step { STEP_NONE, STEP_LOAD, STEP_CUDA, STEP_LAUNCH, STEP_RUN, STEP_GPU };

// In the texts, {names} are filled in, {who} is the program or the like, and <a part> is left out
// unless its names are known.
struct log_message {
    enum code code;
    enum log_weight weight;
    enum next_step step;
    const char *says; // see struct log_query
    const char *summary, *why, *cure;
    const char *then;
    enum log_launcher launcher;
    bool matters_as_warning; // a job that goes on without it is still harmed
    bool may_be_survived;    // programs that try optional libraries print it too
    bool names_failed_ranks; // all of them, and no rank that was only killed with them
};

extern const struct log_message log_messages[];

// One for each message, in the same order.
log_queries log_messages_queries(struct arena *arena);
