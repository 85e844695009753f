// One kind of thing that a rank's watcher keeps an eye on. A sense is prepared in the agent, before
// the application starts, and is then attended in the watcher, which the application never waits
// for.
#pragma once

#include "facts/run_rank.h"
#include "launch/command.h"
#include "launch/run_errand.h"

struct rank_start {
    const struct run_errand *errand;
    const char *name; // different for every rank: a stem for the names of sockets
    int pid;
    double clock;
    strings words;          // the rank's command, as the user gave it
    strings environment;    // what the application would get, behind its wrappers
    struct command command; // the one that will be started
};

struct sense {
    // Called when `file` can be read, or `due` has come.
    void (*attend)(struct sense *sense, double now);
    // Sets its part of `news`, unless that is as it was last told.
    void (*tell)(struct sense *sense, struct arena *arena, struct run_rank *news);
    int file;       // -1 for none; it is the only descriptor that the watcher inherits for it
    double due;     // by host_clock(); INFINITY for never
    bool is_urgent; // it has news that should not wait, as the watcher may soon be killed
    bool has_more;  // after the rank's end: it is to be asked once more, and may then take time
    // Called in the agent, if the command cannot be started. May be NULL.
    void (*fail_to_start)(struct sense *sense, int status);
};

// May change start->command. It must be quick: the rank waits. NULL leaves the sense out.
typedef struct sense *sense_preparer(struct arena *arena, struct rank_start *start);

// Puts `library` first in a list variable that the application will see, such as LD_PRELOAD.
void rank_start_prepend(struct arena *arena, struct rank_start *start, const char *variable,
                        const char *library);

// One of jobdoctor's libraries. Returns why it cannot be used, or NULL.
const char *rank_start_find_library(struct arena *arena, const char *name, const char **path);
