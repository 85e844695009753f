// Part of the preloaded shim: how each process ends, and what it last complained of.
// The loader reports a failed dlopen to nobody else, so only that ties one to a death.
#undef _FORTIFY_SOURCE
#include "facts/load_journal.h"
#include "shim/next.h"
#include "shim/shim.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C library's own
int __fprintf_chk(FILE *stream, int level, const char *format, ...);
int __printf_chk(int level, const char *format, ...);
int __vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// musl lacks it.
#pragma weak on_exit

static struct journal *journal;

static void nap(void)
{
    usleep(1000);
}

static void note_exit(int status, void *unused)
{
    (void)unused;
    if (journal)
        journal_write_exit(journal, getpid(), status & 0xff, nap);
}

static bool is_heard(int file)
{
    return journal && (file == STDERR_FILENO ||
                       (file == STDOUT_FILENO &&
                        __atomic_load_n(&journal->output_room, __ATOMIC_RELAXED) > 0));
}

static int file_of(const FILE *stream)
{
    return stream == stderr ? STDERR_FILENO : stream == stdout ? STDOUT_FILENO : -1;
}

static void note_words(int file, const char *text, size_t size)
{
    if (!is_heard(file))
        return;
    if (file == STDOUT_FILENO) {
        const int64_t room =
            __atomic_fetch_sub(&journal->output_room, (int64_t)size, __ATOMIC_RELAXED);
        if (room > 0 && room <= JOURNAL_OUTPUT_ROOM && size < (size_t)room)
            memcpy(journal->output + JOURNAL_OUTPUT_ROOM - room, text, size);
        return;
    }
    const uint64_t start = __atomic_fetch_add(&journal->words_written, size, __ATOMIC_RELAXED);
    for (size_t i = size > JOURNAL_WORDS_ROOM ? size - JOURNAL_WORDS_ROOM : 0; i < size; i++)
        journal->words[(start + i) % JOURNAL_WORDS_ROOM] = text[i];
}

static void note_text(int file, const char *text, const char *end)
{
    if (!text || !is_heard(file))
        return;
    note_words(file, text, strlen(text));
    note_words(file, end, strlen(end));
}

__attribute__((format(printf, 2, 0))) static void note_format(FILE *stream, const char *format,
                                                              va_list arguments)
{
    if (!is_heard(file_of(stream)))
        return;
    char text[768];
    const int error = errno;
    va_list copy;
    va_copy(copy, arguments);
    if (vsnprintf(text, sizeof text, format, copy) > 0)
        note_text(file_of(stream), text, "");
    va_end(copy);
    errno = error;
}

#define LOOK_UP(name)                                                                              \
    static typeof(name) *next_##name(void)                                                         \
    {                                                                                              \
        return NEXT(name);                                                                         \
    }
LOOK_UP(write)
LOOK_UP(fwrite)
LOOK_UP(fputs)
LOOK_UP(puts)
LOOK_UP(perror)
LOOK_UP(vfprintf)
LOOK_UP(__vfprintf_chk)
LOOK_UP(_exit)

void shim_find_writers(void)
{
    next_write(), next_fwrite(), next_fputs(), next_puts(), next_perror(), next_vfprintf();
    next__exit();
    if (on_exit)
        next___vfprintf_chk();
}

__attribute__((constructor)) static void attach(void)
{
    const int error = errno;
    shim_find_writers();
    const char *value = getenv(JOURNAL_VARIABLE);
    struct journal *found =
        value && on_exit ? shmat((int)journal_read_number(&value), NULL, 0) : NULL;
    if (found && (intptr_t)found != -1) {
        if (found->key == journal_read_number(&value) && !on_exit(note_exit, NULL))
            journal = found;
        else
            shmdt(found);
    }
    errno = error;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED ssize_t write(int file, const void *bytes, size_t size)
{
    const ssize_t written = next_write()(file, bytes, size);
    if (written > 0)
        note_words(file, bytes, (size_t)written);
    return written;
}

EXPORTED size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    note_words(file_of(stream), items, size * count);
    return next_fwrite()(items, size, count, stream);
}

EXPORTED int fputs(const char *text, FILE *stream)
{
    note_text(file_of(stream), text, "");
    return next_fputs()(text, stream);
}

EXPORTED int puts(const char *text)
{
    note_text(STDOUT_FILENO, text, "\n");
    return next_puts()(text);
}

EXPORTED void perror(const char *text)
{
    note_text(STDERR_FILENO, text, "\n");
    next_perror()(text);
}

EXPORTED int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    note_format(stream, format, arguments);
    return next_vfprintf()(stream, format, arguments);
}

EXPORTED int __vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments)
{
    note_format(stream, format, arguments);
    return next___vfprintf_chk()(stream, level, format, arguments);
}

#define RETURN_WITH_ARGUMENTS(function, ...)                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const int result = function(__VA_ARGS__, format, arguments);                                   \
    va_end(arguments);                                                                             \
    return result

EXPORTED int fprintf(FILE *stream, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vfprintf, stream);
}

EXPORTED int printf(const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vfprintf, stdout);
}

EXPORTED int __fprintf_chk(FILE *stream, int level, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(__vfprintf_chk, stream, level);
}

EXPORTED int __printf_chk(int level, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(__vfprintf_chk, stdout, level);
}

EXPORTED void _exit(int status)
{
    note_exit(status, NULL);
    next__exit()(status);
    __builtin_unreachable();
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
