// The tracer's life: its start inside cuInit, the thread that keeps the board fresh, and its end.
#include "tracer.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { REFRESH_MICROSECONDS = 100000 };

struct gpu_board *board;

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static bool is_tracing, has_ended;
static pid_t owner; // a forked child shares the board, and must leave it alone

int64_t tracer_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

bool tracer_is_tracing(void)
{
    return is_tracing;
}

static void give_reason(const char *why)
{
    snprintf(board->untraced, sizeof board->untraced, "%s", why);
}

// False in a forked child, and where the tracer's own call has led back to it.
static bool take_lock(void)
{
    return getpid() == owner && !pthread_mutex_lock(&lock);
}

void tracer_withdraw(const char *why)
{
    if (!take_lock())
        return;
    if (is_tracing && !has_ended) {
        is_tracing = false;
        give_reason(why);
        activity_stop();
        calls_unsubscribe();
    }
    pthread_mutex_unlock(&lock);
}

static void refresh(bool is_last)
{
    if (!take_lock())
        return;
    if (!has_ended && is_tracing) {
        calls_resume();
        cupti.flush(is_last ? CUPTI_FORCED : 0);
        board->has_flushed_all = is_last;
    } else if (!has_ended) {
        cards_note_primary_contexts();
    }
    has_ended |= is_last;
    pthread_mutex_unlock(&lock);
}

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

void begin_listing(void)
{
    pthread_mutex_lock(&listing);
}

void end_listing(void)
{
    pthread_mutex_unlock(&listing);
}

static void *keep_fresh(void *unused)
{
    for (;;) {
        usleep(REFRESH_MICROSECONDS);
        refresh(false);
        begin_listing();
        const bool has_twin = is_tracing && cupti_count_copies() > 1;
        end_listing();
        if (has_twin)
            tracer_withdraw("the program loaded a second copy of CUPTI");
    }
    return unused;
}

static void end(void)
{
    refresh(true);
}

static void start_thread(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!pthread_create(&thread, NULL, keep_fresh, NULL)) {
        pthread_setname_np(thread, "jobdoctor");
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static const char *describe_refusal(int result)
{
    static char why[sizeof board->untraced];
    const char *name = "an unknown error";
    cupti.describe(result, &name);
    snprintf(why, sizeof why, "CUPTI refused with %s", name);
    return why;
}

// Returns why it cannot, or NULL.
static const char *start_tracing(int driver_version)
{
    const char *obstacle =
        rival_may_have_started() ? "the program uses CUPTI itself" : cupti_open(driver_version);
    if (obstacle)
        return obstacle;
    int result = calls_subscribe();
    if (result)
        return result == CUPTI_TAKEN ? "another profiler holds CUPTI" : describe_refusal(result);
    if (!rivals_intercept())
        obstacle = "CUPTI could not have been handed over to a profiler in the program";
    else if ((result = activity_start()))
        obstacle = describe_refusal(result);
    if (obstacle)
        calls_unsubscribe();
    return obstacle;
}

// NOLINTNEXTLINE(readability-identifier-naming): the driver calls this name
__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    const int saved_errno = errno;
    if (!board && (board = announce())) {
        owner = getpid();
        pthread_atfork(begin_listing, end_listing, end_listing);
        backtrace(&(void *){0}, 1); // its first call loads a library
        pthread_mutex_lock(&lock);
        const char *obstacle = start_tracing(cards_open_driver());
        is_tracing = !obstacle;
        if (obstacle)
            give_reason(obstacle);
        pthread_mutex_unlock(&lock);
        pending_start();
        start_thread();
        atexit(end);
    }
    errno = saved_errno;
    return 1;
}
