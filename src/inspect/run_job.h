// Runs the user's command under watch, to its end or until it is certain that it has none.
#pragma once

#include "facts/run_facts.h"
#include "launch/command.h"
#include "launch/run_errand.h"

struct run_request {
    struct command command;
    strings marks;
    struct message_filter *filter;
    bool checks_gpus;
    double timeout; // for the ranks' checkers to meet
    // The processes that can never go on, judging by the states of those that are stalled.
    run_processes (*find_stuck)(struct arena *arena, run_processes processes);
};

// Returns why the command could not be started, or NULL.
const char *run_job(struct arena *arena, const struct run_request *request,
                    struct run_facts *facts);
