// The process beside a rank that reads its checker's board and sends the news to the front end:
// over a local socket on the launching host, and from others as frames on standard error.
#pragma once

#include "launch/run_errand.h"

struct watch {
    const struct run_errand *errand;
    int pid;              // of the rank's command, which may start any number of MPI processes
    const char *name;     // the listener's, and different for every rank
    const char *obstacle; // why no checker can be loaded, or NULL
    int listener, front_end;
};

// What the front end may send.
enum { WATCHER_KILL = 'k' };

// Returns when the command has ended.
void run_watcher_serve(struct arena *arena, const struct watch *watch);
