// Child processes whose output is collected, and which never outlive their group.
// While a group exists, SIGINT, SIGTERM and SIGHUP end its processes first and then this one.
#pragma once

#include "base/text.h"

struct child {
    text_buffer output[2]; // standard output and error; the caller may consume from the front
    bool has_ended;
    int status; // as a shell reports it
    int pid, pipes[2];
};

struct children;

// Only one group may exist at a time.
struct children *children_begin(struct arena *arena);

// Runs the program at `path` with no input. A child that cannot start has ended.
struct child *children_start(struct children *group, const char *path, strings words,
                             strings environment, const char *directory);

// Waits for output or an exit. Returns false once the host clock has reached `deadline`.
bool children_wait(struct children *group, double deadline);

// Asks the children to stop, and after `grace` seconds kills all that descend from them.
void children_end(struct children *group, double grace);

// Runs one child, whose first word is a path, to its end, or until `deadline`, when it is left with
// has_ended false.
struct child children_run(struct arena *arena, strings words, strings environment,
                          const char *directory, double deadline);
