// One start of the user's launcher, with the agent in each application's place.
#pragma once

#include "facts/survey.h"
#include "launch/frames.h"
#include "launch/line.h"
#include "system/children.h"

struct probe {
    struct arena *arena;
    const struct launch_line *line;
    const char *agent;        // jobdoctor's own path
    strings launch_variables; // for the agents' search for fixes
    bool lists_hidden, measures_gpus;
    double deadline;  // on the host clock
    strings unpacker; // the words that start the agent, if it travels with the launch
};

struct attempt {
    const char *host; // NULL for the whole job
    struct child *child;
    struct answers answers;
    sightings sightings;
    bool lacks_agent; // the launcher could not start it somewhere
};

struct attempt *attempt_whole_job(const struct probe *probe, struct children *group);

// One process for each of the given segments, on one host, from a directory that surely exists.
struct attempt *attempt_one_host(const struct probe *probe, struct children *group,
                                 const char *host, numbers segments);

// Takes in what the launcher has written so far.
void attempt_read(const struct probe *probe, struct attempt *attempt);

// Whether every rank has answered.
bool attempt_is_complete(struct arena *arena, const struct attempt *attempt);

// The answers, each with the facts that the rank with its key reported. Those without are left out.
sightings attempt_sightings(struct arena *arena, const struct attempt *attempt);
