#include "system/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_counting(int file, const char *bytes, size_t size, size_t *done)
{
    while (*done < size) {
        ssize_t written = write(file, bytes + *done, size - *done);
        if (written >= 0) {
            *done += (size_t)written;
        } else if (errno == EAGAIN) { // ssh leaves shared streams non-blocking
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void report_lost_mapping(int signal_number)
{
    static const char message[] = "jobdoctor: a file shrank or became unreadable while in use\n";
    (void)signal_number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(2);
}

static struct {
    int number;
    void (*handler)(int), (*former)(int);
} changes[] = {{SIGPIPE, SIG_IGN}, {SIGXFSZ, SIG_IGN}, {SIGBUS, report_lost_mapping}};

void output_prepare(void)
{
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        changes[i].former = signal(changes[i].number, changes[i].handler);
    // Or the next descriptor would be taken for the stream. To a child it is still closed.
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_PATH | O_CLOEXEC);
}

void output_restore_signals(void)
{
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        signal(changes[i].number, changes[i].former);
}

bool output_is_terminal(enum stream stream)
{
    return isatty((int)stream);
}

int output_write(enum stream stream, const void *bytes, size_t size)
{
    return write_counting((int)stream, bytes, size, &(size_t){0});
}

int output_write_whole(enum stream stream, const char *text)
{
    const int file = (int)stream;
    struct stat before = {0}, after;
    size_t written = 0;
    fstat(file, &before);
    const int error = write_counting(file, text, strlen(text), &written);
    // Other processes may write to the same file, so it is cut only if all that is new is ours.
    if (error && S_ISREG(before.st_mode) && !fstat(file, &after) &&
        after.st_size == before.st_size + (off_t)written && !ftruncate(file, before.st_size))
        lseek(file, before.st_size, SEEK_SET);
    return error;
}

static int write_and_close(int file, const char *text)
{
    if (file < 0)
        return errno;
    int error = write_counting(file, text, strlen(text), &(size_t){0});
    return close(file) && !error ? errno : error;
}

static int replace(struct arena *arena, const char *path, mode_t mode, const char *text)
{
    char *draft = text_format(arena, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return errno;
    fchmod(file, mode);
    int error = write_and_close(file, text);
    if (!error && rename(draft, path))
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

int output_save(struct arena *arena, const char *path, const char *text)
{
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    // A stream must not be replaced, even if it leads to a file, such as a batch job's log.
    if (text_among(path, "/dev/stdout /dev/stderr"))
        return output_write_whole(text_ends(path, "out") ? STREAM_OUT : STREAM_ERROR, text);
    if (exists && (!S_ISREG(existing.st_mode) || text_matches(path, "/dev/fd/* /proc/*/fd/*")))
        return write_and_close(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), text);
    if (exists && access(path, W_OK))
        return errno;

    char real[PATH_MAX];
    if (exists && realpath(path, real))
        path = real;
    mode_t mask = umask(0);
    umask(mask);
    // A signal would leave the draft behind.
    sigset_t all, earlier;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);
    int error =
        replace(arena, path, exists ? existing.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask, text);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    return error;
}
