#include "system/run_process.h"

#include "system/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, SIGNALLED = 128 };

struct process_status process_status(int pid)
{
    enum { FIELDS_TO_THREADS = 17 };
    char path[64], line[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : read(file, line, sizeof line - 1);
    if (file >= 0)
        close(file);
    const char *at = size > 0 ? strrchr(line, ')') : NULL;
    if (!at || strlen(at) < 3)
        return (struct process_status){.is_alive = kill(pid, 0) == 0, .is_stopped = true};
    char state = *(at += 2);
    for (int field = 0; at && field < FIELDS_TO_THREADS; field++)
        at = strchr(at + 1, ' ');
    int threads = at ? (int)strtol(at, NULL, 10) : 0;
    // A main thread that has left before the others looks like a zombie.
    return (struct process_status){(state != 'Z' && state != 'X') || threads > 1,
                                   state == 'T' || state == 't', threads};
}

static char *const *terminated_list(struct arena *arena, strings list)
{
    char **items = arena_alloc(arena, (list.count + 1) * sizeof *items);
    return list.count ? memcpy(items, list.items, list.count * sizeof *items) : items;
}

int process_become(struct arena *arena, const char *path, strings words, strings environment)
{
    output_restore_signals();
    errno = ENOENT;
    if (path)
        execvpe(path, terminated_list(arena, words), terminated_list(arena, environment));
    int error = errno;
    output_complain("cannot start %s: %s", words.items[0], strerror(error));
    return error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

// Launchers learn that a rank has ended when its descriptors close.
static void close_others(numbers kept)
{
    DIR *list = opendir("/proc/self/fd");
    for (const struct dirent *entry; list && (entry = readdir(list));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        bool is_kept = file == STDERR_FILENO || file == dirfd(list) || entry->d_name[0] == '.';
        vec_each (other, kept)
            is_kept |= *other == file;
        if (!is_kept)
            close(file);
    }
    if (list)
        closedir(list);
}

bool process_detach(numbers kept)
{
    pid_t middle = fork();
    if (middle) {
        while (middle > 0 && waitpid(middle, NULL, 0) < 0 && errno == EINTR)
            continue;
        return false;
    }
    setsid();
    // Batch systems signal every process of a job, and this one has yet to report.
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, 0}; *number;
         number++)
        signal(*number, SIG_IGN);
    if (fork())
        _exit(0);
    close_others(kept);
    return true;
}

int process_start_reporter(struct arena *arena, strings words, strings environment)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return -1;
    if (!fork()) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // This process may have closed its standard streams, whose numbers then hold anything.
        const int output = fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        const int nothing = open("/dev/null", O_RDWR);
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDERR_FILENO);
        dup2(output, STDOUT_FILENO);
        process_become(arena, words.items[0], words, environment);
    }
    close(ends[1]);
    return ends[0];
}

bool job_process_start(struct arena *arena, struct job_process *job, const char *path,
                       strings words, strings environment, bool filters_errors)
{
    int ends[2] = {-1, -1};
    *job = (struct job_process){0};
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!signal_relay_open(&job->signals) || (filters_errors && pipe2(ends, O_CLOEXEC)) ||
        (job->pid = fork()) < 0)
        return false;
    if (!job->pid) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        signal_relay_leave(&job->signals);
        if (filters_errors)
            dup2(ends[1], STDERR_FILENO);
        _exit(process_become(arena, path, words, environment));
    }
    job->errors = ends[0];
    if (filters_errors)
        close(ends[1]);
    // Each rank on this host will connect.
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return true;
}

void job_process_attend(struct job_process *job)
{
    signal_relay_attend(&job->signals, job->has_ended ? 0 : job->pid);
    int status;
    for (int pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        if (pid != job->pid)
            continue;
        signal_relay_follow(&job->signals, pid, status);
        if ((job->has_ended = WIFEXITED(status) || WIFSIGNALED(status)))
            job->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    }
}

bool job_process_has_remains(void)
{
    siginfo_t unused;
    return waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}
