// jobdoctor stands where the job would have stood, so the job's signals and terminal come to it.
#pragma once

#include <signal.h>
#include <stdbool.h>

struct signal_relay {
    int file;         // readable when signal_relay_attend has work
    int stop_signal;  // the first that asked the job to end
    int pause_signal; // one that asked it to stop, such as Ctrl-Z
    bool is_job_paused, saw_ctrl_c;
    int witness, witness_pid; // a process that gets only what is sent to the whole group
    sigset_t former_mask;
    void (*former_reaping)(int);
};

// False if it cannot, which leaves the reason in errno.
bool signal_relay_open(struct signal_relay *relay);
// Called in the job's process, before its program starts.
void signal_relay_leave(const struct signal_relay *relay);
// Passes on each signal that the job has not had. `job` is 0 once it has ended.
void signal_relay_attend(struct signal_relay *relay, int job);
// Takes each of the job's changes, as waitpid gives them.
void signal_relay_follow(struct signal_relay *relay, int job, int status);
// Lets signals act on this process as they did before.
void signal_relay_close(struct signal_relay *relay);
