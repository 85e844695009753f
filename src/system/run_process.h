// Processes that are watched, and must behave just as if they were not.
#pragma once

#include "base/text.h"
#include "system/run_signals.h"

struct process_status {
    bool is_alive, is_stopped;
    int threads;
};

struct process_status process_status(int pid);

// Becomes the program, with the signal settings that jobdoctor has changed put back.
// If it cannot, it says why and returns the status that a shell would give.
int process_become(struct arena *arena, const char *path, strings words, strings environment);

// Returns true in a new process that is nobody's child, that no signal to the caller's group
// reaches, and that holds no descriptor but standard error and `kept`.
bool process_detach(numbers kept);

// Starts a program, whose first word is a path, that ends with this process.
// Returns the descriptor from which its standard output can be read, or -1.
int process_start_reporter(struct arena *arena, strings words, strings environment);

// The command that `run` starts. It shares our standard input and output.
struct job_process {
    int pid, status; // as a shell reports it
    bool has_ended;
    int errors; // its standard error, if that is filtered; otherwise -1
    struct signal_relay signals;
};

// False if it could not be started, which leaves the reason in errno.
bool job_process_start(struct arena *arena, struct job_process *job, const char *path,
                       strings words, strings environment, bool filters_errors);
// Notices its end, and passes on the signals that were meant for it.
void job_process_attend(struct job_process *job);
// Whether it, or anything that it left behind, is still running.
bool job_process_has_remains(void);
