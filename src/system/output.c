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

static int write_all(int file, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(file, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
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

void output_prepare(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGBUS, report_lost_mapping);
}

bool output_is_terminal(enum stream stream)
{
    return isatty((int)stream);
}

int output_write(enum stream stream, const void *bytes, size_t size)
{
    return write_all((int)stream, bytes, size);
}

static int write_and_close(int file, const char *text)
{
    if (file < 0)
        return errno;
    int error = write_all(file, text, strlen(text));
    return close(file) && !error ? errno : error;
}

int output_save(struct arena *arena, const char *path, const char *text)
{
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) // such as /dev/stdout, which must not be replaced
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), text);

    char real[PATH_MAX];
    if (exists && realpath(path, real))
        path = real;
    char *draft = text_format(arena, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return errno;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(file, exists ? existing.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
    int error = write_and_close(file, text);
    if (!error && rename(draft, path))
        error = errno;
    if (error)
        unlink(draft);
    return error;
}
