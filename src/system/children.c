#include "system/children.h"

#include "system/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_START = 127, MOST_UNCONSUMED_OUTPUT = 4 << 20 };

struct children {
    struct arena *arena;
    VEC(struct child *) list;
    VEC(struct pollfd) polled;
    numbers inherited; // children that this process had before it became jobdoctor
    sigset_t former_mask;
    int signals;
    int input[2]; // empty, but never closed: Hydra can die of SIGPIPE when its input ends
    int stop_signal;
};

static int parent_of(int64_t pid)
{
    char path[64], line[512] = "";
    snprintf(path, sizeof path, "/proc/%lld/stat", (long long)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    size_t size = fread(line, 1, sizeof line - 1, file);
    fclose(file);
    const char *name_end = memrchr(line, ')', size);
    return name_end && strlen(name_end) > 4 ? (int)strtol(name_end + 4, NULL, 10) : 0;
}

static numbers list_own_children(struct arena *arena)
{
    numbers pids = {0};
    siginfo_t unused;
    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT))
        return pids;
    DIR *processes = opendir("/proc");
    if (!processes)
        return pids;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        int64_t pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(pid) == getpid())
            vec_push(arena, &pids, pid);
    }
    closedir(processes);
    return pids;
}

struct children *children_begin(struct arena *arena)
{
    struct children *group =
        ARENA_NEW(arena, struct children, .arena = arena, .inherited = list_own_children(arena));
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (const int *stop = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *stop; stop++) {
        struct sigaction action;
        if (sigaction(*stop, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&watched, *stop);
    }
    sigprocmask(SIG_BLOCK, &watched, &group->former_mask);
    group->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    if (pipe2(group->input, O_CLOEXEC))
        group->input[0] = group->input[1] = -1;
    // Orphaned descendants come back to this process, so none can be lost.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return group;
}

static char *const *terminated(struct arena *arena, strings list)
{
    list = vec_clone(arena, list);
    vec_push(arena, &list, NULL);
    return (char *const *)list.items;
}

static _Noreturn void become(const struct children *group, const char *path, char *const *words,
                             char *const *environment, const char *directory, const int ends[2])
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &group->former_mask, NULL);
    if (dup2(group->input[0], 0) == 0 && dup2(ends[0], 1) == 1 && dup2(ends[1], 2) == 2 &&
        (!directory || chdir(directory) == 0))
        execvpe(path, words, environment);
    dprintf(2, "%s: %s\n", words[0], strerror(errno));
    _exit(CANNOT_START);
}

struct child *children_start(struct children *group, const char *path, strings words,
                             strings environment, const char *directory)
{
    struct arena *arena = group->arena;
    struct child *child = ARENA_NEW(arena, struct child, .pid = -1);
    int out[2] = {-1, -1}, error[2] = {-1, -1};
    char *const *arguments = terminated(arena, words);
    char *const *variables = terminated(arena, environment);
    if (pipe2(out, O_CLOEXEC) == 0 && pipe2(error, O_CLOEXEC) == 0)
        child->pid = fork();
    if (child->pid == 0)
        become(group, path, arguments, variables, directory, (int[]){out[1], error[1]});
    if (child->pid < 0) {
        text_print(arena, &child->output[1], "%s: %s\n", arguments[0], strerror(errno));
        child->has_ended = true;
        child->status = CANNOT_START;
    }
    for (int i = 0; i < 2; i++) {
        const int *ends = i ? error : out;
        child->pipes[i] = ends[0];
        if (ends[0] >= 0) {
            close(ends[1]);
            fcntl(ends[0], F_SETFL, O_NONBLOCK);
        }
    }
    vec_push(arena, &group->list, child);
    return child;
}

static void drain(struct arena *arena, struct child *child, int stream)
{
    enum { MOST_READS = 32 }; // a child that never stops writing must not hold up the rest
    char chunk[65536];
    for (int reads = 0; child->pipes[stream] >= 0 && reads < MOST_READS; reads++) {
        ssize_t size = read(child->pipes[stream], chunk, sizeof chunk);
        if (size < 0)
            return;
        if (size == 0) {
            close(child->pipes[stream]);
            child->pipes[stream] = -1;
        } else if (child->output[stream].count < MOST_UNCONSUMED_OUTPUT) {
            text_put(arena, &child->output[stream], chunk, (size_t)size);
        }
    }
}

static void reap(struct children *group)
{
    int status;
    for (int pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        vec_each (child, group->list) {
            if ((*child)->pid != pid || (*child)->has_ended)
                continue;
            (*child)->has_ended = true;
            (*child)->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
}

static bool wait_once(struct children *group, double deadline)
{
    double left = deadline - host_clock();
    if (left <= 0)
        return false;
    group->polled.count = 0;
    vec_add(group->arena, &group->polled, .fd = group->signals, .events = POLLIN);
    vec_each (child, group->list)
        for (int stream = 0; stream < 2; stream++)
            if ((*child)->pipes[stream] >= 0)
                vec_add(group->arena, &group->polled, (*child)->pipes[stream], POLLIN, 0);
    poll(group->polled.items, group->polled.count, left > 60 ? 60000 : (int)(left * 1000) + 1);

    struct signalfd_siginfo received;
    while (read(group->signals, &received, sizeof received) == sizeof received)
        if (received.ssi_signo != SIGCHLD)
            group->stop_signal = (int)received.ssi_signo;
    reap(group); // before draining, so that an ended child's output is complete
    vec_each (child, group->list)
        for (int stream = 0; stream < 2; stream++)
            drain(group->arena, *child, stream);
    return true;
}

bool children_wait(struct children *group, double deadline)
{
    bool in_time = wait_once(group, deadline);
    if (group->stop_signal)
        children_end(group, 1);
    return in_time;
}

static bool any_running(const struct children *group)
{
    vec_each (child, group->list)
        if (!(*child)->has_ended)
            return true;
    return false;
}

// Each round orphans the next generation, which the following round finds.
static void kill_descendants(struct children *group)
{
    double deadline = host_clock() + 1; // a process stuck in the kernel cannot be waited for
    for (bool any = true; any && host_clock() < deadline;) {
        numbers pids = list_own_children(group->arena);
        any = false;
        vec_each (pid, pids) {
            bool is_inherited = false;
            vec_each (inherited, group->inherited)
                is_inherited |= *inherited == *pid;
            any |= !is_inherited && kill((pid_t)*pid, SIGKILL) == 0;
        }
        if (any)
            wait_once(group, host_clock() + 0.02);
    }
}

void children_end(struct children *group, double grace)
{
    vec_each (child, group->list)
        if (!(*child)->has_ended)
            kill((*child)->pid, SIGTERM);
    double deadline = host_clock() + grace;
    while (any_running(group) && wait_once(group, deadline))
        continue;
    kill_descendants(group);
    vec_each (child, group->list)
        for (int stream = 0; stream < 2; stream++)
            if ((*child)->pipes[stream] >= 0)
                close((*child)->pipes[stream]);
    close(group->signals);
    close(group->input[0]);
    close(group->input[1]);
    sigprocmask(SIG_SETMASK, &group->former_mask, NULL);
    if (group->stop_signal) {
        raise(group->stop_signal);
        _exit(128 + group->stop_signal);
    }
}

struct child children_run(struct arena *arena, strings words, strings environment,
                          const char *directory, double deadline)
{
    struct children *group = children_begin(arena);
    const struct child *child =
        children_start(group, words.items[0], words, environment, directory);
    while (!child->has_ended && children_wait(group, deadline))
        continue;
    struct child result = *child;
    children_end(group, 0);
    return result;
}
