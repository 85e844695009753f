#include "system/run_signals.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

// Answers whether it has had the same signal from the same sender.
static _Noreturn void bear_witness(int file)
{
    // A batch system signals a job's processes one by one.
    const struct timespec patience = {0, 50000000};
    // A signal for everything that is called jobdoctor must not look like one for the whole job.
    prctl(PR_SET_NAME, "signal-witness");
    prctl(PR_SET_DUMPABLE, 0);
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    for (struct signalfd_siginfo asked; recv(file, &asked, sizeof asked, 0) == sizeof asked;) {
        const sigset_t wanted = only((int)asked.ssi_signo);
        siginfo_t own;
        bool is_same = false;
        while (!is_same && sigtimedwait(&wanted, &own, &patience) > 0)
            is_same = own.si_pid == (pid_t)asked.ssi_pid;
        send(file, &is_same, sizeof is_same, MSG_NOSIGNAL);
    }
    _exit(0);
}

static void dismiss_witness(struct signal_relay *relay)
{
    if (relay->witness >= 0)
        close(relay->witness);
    if (relay->witness_pid > 0 && !waitpid(relay->witness_pid, NULL, WNOHANG) &&
        !kill(relay->witness_pid, SIGKILL))
        waitpid(relay->witness_pid, NULL, 0);
    relay->witness = relay->witness_pid = -1;
}

static bool was_for_group(struct signal_relay *relay, const struct signalfd_siginfo *received)
{
    enum { ANSWER_MILLISECONDS = 2000 };
    bool answer = false;
    if (send(relay->witness, received, sizeof *received, MSG_NOSIGNAL) < 0 ||
        poll(&(struct pollfd){relay->witness, POLLIN}, 1, ANSWER_MILLISECONDS) < 1 ||
        recv(relay->witness, &answer, sizeof answer, 0) < 1)
        dismiss_witness(relay);
    return answer;
}

bool signal_relay_open(struct signal_relay *relay)
{
    int ends[2];
    sigset_t watched;
    sigfillset(&watched);
    // These would be about this process's own doings.
    for (const int *number = (const int[]){SIGPIPE, SIGXFSZ, SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0};
         *number; number++)
        sigdelset(&watched, *number);
    *relay = (struct signal_relay){signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK),
                                   .former_reaping = signal(SIGCHLD, SIG_DFL)};
    sigprocmask(SIG_BLOCK, &watched, &relay->former_mask);
    if (relay->file < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return false;
    const bool is_witness = !(relay->witness_pid = fork());
    close(ends[!is_witness]);
    if (is_witness)
        bear_witness(ends[1]);
    relay->witness = ends[0];
    return true;
}

void signal_relay_leave(const struct signal_relay *relay)
{
    signal(SIGCHLD, relay->former_reaping);
    sigprocmask(SIG_SETMASK, &relay->former_mask, NULL);
}

// A program such as `timeout` makes a group of its own. Without jobdoctor, that would be this one.
static bool has_taken_group(int job)
{
    return getpgrp() == getpid() && getpgid(job) == job;
}

static bool pass_terminal(int from, int to)
{
    return tcgetpgrp(STDIN_FILENO) == from && !tcsetpgrp(STDIN_FILENO, to);
}

// The rest of a pipeline is in this group, and may be a pager that needs the terminal.
static bool feeds_pipeline(void)
{
    struct stat details;
    return !fstat(STDOUT_FILENO, &details) && S_ISFIFO(details.st_mode);
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void suffer(int number)
{
    const sigset_t set = only(number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

// A shell that saw this process stop first would take the terminal from a job that still uses it.
static void pause_with_job(struct signal_relay *relay)
{
    if (!relay->pause_signal || !relay->is_job_paused)
        return;
    suffer(relay->pause_signal);
    relay->pause_signal = 0;
}

static bool asks_to_end(int number)
{
    struct sigaction action;
    return (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) &&
           !sigaction(number, NULL, &action) && action.sa_handler != SIG_IGN;
}

void signal_relay_attend(struct signal_relay *relay, int job)
{
    struct signalfd_siginfo received;
    while (read(relay->file, &received, sizeof received) == sizeof received) {
        const int number = (int)received.ssi_signo;
        if (!relay->stop_signal && asks_to_end(number))
            relay->stop_signal = number;
        relay->saw_ctrl_c |= number == SIGINT && received.ssi_code == SI_KERNEL;
        if (number == SIGCHLD || !job)
            continue;
        // Many programs take a second signal to mean more than the first.
        if (!was_for_group(relay, &received))
            kill(job, number);
        else if (has_taken_group(job))
            killpg(job, number);
        if (is_stop(number) || number == SIGCONT)
            relay->pause_signal = is_stop(number) ? number : 0;
    }
    pause_with_job(relay);
    // It may already have been stopped for reading.
    if (job && has_taken_group(job) && !feeds_pipeline() && pass_terminal(getpgrp(), job))
        killpg(job, SIGCONT);
}

static void die_of_interrupt(void)
{
    suffer(SIGINT);
}

void signal_relay_follow(struct signal_relay *relay, int job, int status)
{
    relay->is_job_paused = WIFSTOPPED(status);
    if (relay->is_job_paused && WSTOPSIG(status) == SIGTSTP && has_taken_group(job) &&
        pass_terminal(job, getpgrp()))
        relay->pause_signal = SIGTSTP;
    pause_with_job(relay);
    if (WIFSTOPPED(status) || WIFCONTINUED(status))
        return;
    pass_terminal(job, getpgrp());
    dismiss_witness(relay);
    signal_relay_attend(relay, 0);
    // A shell goes on with its script unless the command dies of the Ctrl-C.
    if (relay->saw_ctrl_c && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
        atexit(die_of_interrupt);
}

void signal_relay_close(struct signal_relay *relay)
{
    signal_relay_attend(relay, 0);
    close(relay->file);
    sigprocmask(SIG_SETMASK, &relay->former_mask, NULL);
}
