// Part of the preloaded shim: how each process ends, and what it last wrote to standard error.
// The loader reports a failed dlopen to nobody else, so only that ties one to a death.
#undef _FORTIFY_SOURCE
#include "facts/load_journal.h"
#include "shim/next.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C library's own
int __fprintf_chk(FILE *stream, int level, const char *format, ...);
int __vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// musl has neither.
#pragma weak __vfprintf_chk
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

static void note_words(const char *text, size_t size)
{
    if (!journal)
        return;
    const uint64_t start = __atomic_fetch_add(&journal->words_written, size, __ATOMIC_RELAXED);
    for (size_t i = size > JOURNAL_WORDS_ROOM ? size - JOURNAL_WORDS_ROOM : 0; i < size; i++)
        journal->words[(start + i) % JOURNAL_WORDS_ROOM] = text[i];
}

__attribute__((format(printf, 1, 0))) static void note_format(const char *format, va_list arguments)
{
    char text[768];
    const int error = errno;
    va_list copy;
    va_copy(copy, arguments);
    if (journal && vsnprintf(text, sizeof text, format, copy) > 0)
        note_words(text, strlen(text));
    va_end(copy);
    errno = error;
}

// These are looked up at the start: a later dlsym would free the very message of dlerror that is
// being printed.
static typeof(write) *next_write(void)
{
    return NEXT(write);
}

static typeof(fwrite) *next_fwrite(void)
{
    return NEXT(fwrite);
}

static typeof(fputs) *next_fputs(void)
{
    return NEXT(fputs);
}

static typeof(_exit) *next_exit(void)
{
    return NEXT(_exit);
}

__attribute__((constructor)) static void attach(void)
{
    const int error = errno;
    next_write(), next_fwrite(), next_fputs(), next_exit();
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
    if (file == STDERR_FILENO && written > 0)
        note_words(bytes, (size_t)written);
    return written;
}

EXPORTED size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    if (stream == stderr)
        note_words(items, size * count);
    return next_fwrite()(items, size, count, stream);
}

EXPORTED int fputs(const char *text, FILE *stream)
{
    if (stream == stderr)
        note_words(text, strlen(text));
    return next_fputs()(text, stream);
}

EXPORTED int fprintf(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (stream == stderr)
        note_format(format, arguments);
    const int result = vfprintf(stream, format, arguments);
    va_end(arguments);
    return result;
}

EXPORTED int __fprintf_chk(FILE *stream, int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (stream == stderr)
        note_format(format, arguments);
    const int result = __vfprintf_chk(stream, level, format, arguments);
    va_end(arguments);
    return result;
}

EXPORTED void _exit(int status)
{
    note_exit(status, NULL);
    next_exit()(status);
    __builtin_unreachable();
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
