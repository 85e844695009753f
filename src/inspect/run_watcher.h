// The process beside a rank that reads its checker's board, attends its senses, and sends the news
// to the front end: over a local socket on the launching host, and from others as frames on
// standard error.
#pragma once

#include "inspect/run_sense.h"

struct watch {
    const struct rank_start *start; // its command may start any number of MPI processes
    const char *obstacle;           // why no checker can be loaded, or NULL
    int listener, front_end;
    VEC(struct sense *) senses;
};

// What the front end may send.
enum { WATCHER_KILL = 'k' };

// Returns when the command has ended.
void run_watcher_serve(struct arena *arena, const struct watch *watch);
