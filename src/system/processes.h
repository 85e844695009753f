// Other processes of this host, as /proc shows them. What cannot be read is 0 or NULL.
#pragma once

#include "base/text.h"

struct process_times {
    int64_t parent;
    double own_seconds, reaped_seconds; // on a processor: its threads, and children that have ended
    bool is_in_io; // its first thread is in a wait that no signal ends, as for a disk
};

struct thread_times {
    double ran, waited; // on a processor, and ready for one
};

struct process_identity {
    const char *name; // but not its arguments, which may hold secrets
    int64_t user;     // -1 if the process is not there
    const char *rank; // in its MPI job
};

// Both in rising order.
numbers processes_list(struct arena *arena);
numbers processes_list_threads(struct arena *arena, int64_t pid);

// Both return false if there is nothing to read.
bool processes_read_times(struct arena *arena, int64_t pid, struct process_times *times);
bool processes_read_thread(struct arena *arena, int64_t pid, int64_t thread,
                           struct thread_times *times);

struct process_identity processes_identify(struct arena *arena, int64_t pid);
// Whether it, or an ancestor, was started with a NAME=VALUE that begins with `prefix`.
bool processes_descends_from(struct arena *arena, int64_t pid, const char *prefix);
