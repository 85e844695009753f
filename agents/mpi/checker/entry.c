// The way in: decides whether a call is the program's, and hands it to its handler.
#include "checker/arguments.h"
#include "checker/messages.h"
#include "checker/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct checker checker;

const struct function functions[FUNCTION_COUNT] = {
#define FUNCTION(name, kind, variant, parameters)                                                  \
    {"MPI_" #name, handle_##kind, variant, parameters},
#include "functions.def"
#undef FUNCTION
};

static THREAD_LOCAL struct thread *self;
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static bool has_second_thread, is_inside_unlocked;
static pthread_key_t thread_key;
static bool is_forked;
static int calls_in_progress;

void *checker_allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory) {
        fputs("jobdoctor: out of memory\n", stderr);
        abort();
    }
    return memory;
}

double checker_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool checker_sees_switch(const char *variables)
{
    char name[64];
    for (int length; sscanf(variables, "%63s%n", name, &length) == 1; variables += length) {
        const char *value = getenv(name);
        if (value && *value && strcmp(value, "0") != 0)
            return true;
    }
    return false;
}

static void end_thread(void *context)
{
    struct thread *thread = context;
    self = NULL;
    if (!is_forked)
        __atomic_store_n(&thread->shown->is_taken, false, __ATOMIC_RELEASE);
    free(thread);
}

// The first thread may be inside without the lock. It pays for no fence between saying so and
// looking for a second thread, so the second gives that store ample time to be seen.
static void wait_for_first_thread(void)
{
    __atomic_store_n(&has_second_thread, true, __ATOMIC_SEQ_CST);
    do
        usleep(100);
    while (__atomic_load_n(&is_inside_unlocked, __ATOMIC_ACQUIRE));
}

static bool enter_unlocked(void)
{
    if (__atomic_load_n(&has_second_thread, __ATOMIC_RELAXED) || checker.board->allows_threads)
        return false;
    __atomic_store_n(&is_inside_unlocked, true, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&has_second_thread, __ATOMIC_RELAXED))
        return true;
    __atomic_store_n(&is_inside_unlocked, false, __ATOMIC_RELEASE);
    return false;
}

static struct thread *begin_thread(void)
{
    static int64_t threads_seen;
    static struct board_thread unlisted;
    struct board *board = checker.board;
    struct thread *thread = checker_allocate(sizeof *thread);
    pthread_mutex_lock(&lock);
    if (threads_seen == 1)
        wait_for_first_thread();
    uint32_t index = 0;
    while (index < board->threads.count &&
           __atomic_load_n(&board->threads.items[index].is_taken, __ATOMIC_ACQUIRE))
        index++;
    if (index == board->threads.count && index < BOARD_ROOM(board->threads))
        board->threads.count++;
    *thread = (struct thread){
        .shown = index < BOARD_ROOM(board->threads) ? &board->threads.items[index] : &unlisted,
        .order = checker.shim->thread_order(),
        .number = ++threads_seen,
        .index = (int)index,
    };
    __atomic_store_n(&thread->shown->is_taken, true, __ATOMIC_RELAXED);
    if (threads_seen == 2) // a waiting thread reads it without the lock
        __atomic_store_n(&board->has_many_callers, true, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    pthread_setspecific(thread_key, thread);
    return self = thread;
}

// A program with one calling thread pays for no lock.
static void take_lock(struct thread *thread)
{
    thread->is_inside = thread->is_direct = true;
    thread->holds_lock = !enter_unlocked();
    if (thread->holds_lock)
        pthread_mutex_lock(&lock);
}

void checker_leave(struct thread *thread)
{
    if (thread->holds_lock)
        pthread_mutex_unlock(&lock);
    else if (thread->is_inside)
        __atomic_store_n(&is_inside_unlocked, false, __ATOMIC_RELEASE);
    thread->holds_lock = thread->is_inside = thread->is_direct = false;
}

struct thread *checker_enter(void)
{
    if (is_forked || (self && self->is_inside))
        return NULL;
    struct thread *thread = self ? self : begin_thread();
    take_lock(thread);
    return thread;
}

bool checker_is_own_process(void)
{
    return !is_forked;
}

const struct call *checker_current_call(void)
{
    return self ? self->call : NULL;
}

static bool is_in_parallel_region(void)
{
    static int (*in_parallel)(void);
    if (!in_parallel)
        in_parallel = (int (*)(void))dlsym(RTLD_DEFAULT, "omp_in_parallel");
    return !in_parallel || in_parallel();
}

void call_pause(struct call *call, enum wait_kind wait)
{
    struct board_thread *shown = call->thread->shown;
    if (wait != WAIT_UNKNOWN &&
        __atomic_load_n(&checker.board->census.openmp_workers, __ATOMIC_RELAXED))
        shown->is_in_parallel_region = is_in_parallel_region();
    shown->wait = wait;
    checker.turns += !call->request && call->function->handle != handle_start;
    checker_leave(call->thread);
}

void call_pause_inside(struct call *call, enum wait_kind wait)
{
    call_pause(call, wait);
    call->thread->is_direct = true;
}

void call_resume(struct call *call)
{
    call->thread->shown->wait = WAIT_UNKNOWN;
    take_lock(call->thread);
}

int call_forward_waiting(struct call *call, enum wait_kind wait)
{
    call_pause(call, wait);
    int error = invocation_forward(call->invocation);
    call_resume(call);
    return error;
}

static struct site *site_of_other_call(const struct call *call)
{
    const struct board *board = checker.board;
    for (uint32_t index = 0; index < board->threads.count; index++)
        if (board->threads.items[index].is_in_call && (int)index != call->thread->index)
            return site_numbered(board->threads.items[index].site);
    return NULL;
}

static void check_thread(struct call *call)
{
    static const char *const levels[] = {"SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE"};
    bool is_main = call->thread->number == checker.main_thread;
    bool is_finalize = call->invocation->id == ID_Finalize;
    // Queries are answered from memory by every MPI, and logging code makes them everywhere.
    if (call->invocation->id == ID_Comm_rank || call->invocation->id == ID_Comm_size)
        return;
    if (checker.open_sessions && (is_main || !is_finalize))
        report_gap("the thread level", "a session has one of its own");
    else if (!is_main && (checker.level < MPI_THREAD_SERIALIZED || is_finalize))
        report_call(call, FAULT_MPI_THREAD_LEVEL, checker.init_site,
                    "the level is MPI_THREAD_%s, and the caller is not the thread that "
                    "initialised MPI",
                    levels[checker.level & 3]);
    else if (calls_in_progress > 1 && (checker.level < MPI_THREAD_MULTIPLE || is_finalize))
        report_call(call, FAULT_MPI_THREAD_LEVEL, site_of_other_call(call),
                    "the level is MPI_THREAD_%s, and another thread is in an MPI call",
                    levels[checker.level & 3]);
}

static bool check_phase(struct call *call)
{
    enum board_phase phase = checker.board->phase;
    if (phase == PHASE_RUNNING || phase == PHASE_FINALIZING) {
        if (checker.board->has_many_callers && !call->outer && !call_is(call, IS_ANYTIME))
            check_thread(call);
        return true;
    }
    if (call_is(call, IS_ANYTIME))
        return true;
    if (!checker.has_session && !call->outer)
        report_call(call, phase == PHASE_FINALIZED ? FAULT_MPI_TOO_LATE : FAULT_MPI_TOO_EARLY,
                    checker.finalize_site, "%s", "");
    return false;
}

// MPI's own parts call MPI, as does a profiling tool that stands between the checker and MPI.
static bool is_the_programs(const struct call *call)
{
    const struct call *outer = call->outer;
    if (outer && call->invocation->is_profiling_name && call->site->origin != ORIGIN_BINDING)
        return false;
    if (call->site->origin != ORIGIN_LIBRARY)
        return true;
    // A callback's last call may return straight into the library.
    if (!outer || call_is(outer, CALLS_BACK))
        return outer;
    // So may a generalised request's, but there MPI-IO makes calls too.
    return call->function->handle == handle_free &&
           (outer->function->handle == handle_complete ||
            outer->function->handle == handle_request_free);
}

static void show(struct thread *thread, struct call *call, int site)
{
    thread->call = call;
    thread->shown->progress++;
    thread->shown->is_in_call = call;
    if (call)
        thread->shown->site = site;
}

// An error handler may leave by an exception or a longjmp, and the call's frame is then gone.
static void forget_if_abandoned(struct thread *thread, const struct invocation *next)
{
    const struct call *last = thread->call;
    if ((uintptr_t)last > (uintptr_t)next && last->thread == thread &&
        last->site == site_numbered(thread->shown->site) &&
        last->function == &functions[last->site->function])
        return;
    show(thread, NULL, 0);
    thread->shown->wait = WAIT_UNKNOWN;
    calls_in_progress--;
}

static struct site *site_behind_mpi4py(const struct call *call)
{
    struct python_line line;
    checker_leave(call->thread);
    bool is_known = python_line_now(&line);
    take_lock(call->thread);
    return is_known ? site_in_python(&line, call->invocation->id) : call->site;
}

static int check_call(struct invocation *invocation)
{
    struct thread *thread = self && self->is_direct ? NULL : checker_enter();
    if (!thread)
        return invocation_forward(invocation);
    if (thread->call)
        forget_if_abandoned(thread, invocation);
    struct call call = {invocation, &functions[invocation->id], thread, site_of_caller(invocation),
                        thread->call};
    if (!is_the_programs(&call)) {
        checker_leave(thread);
        return invocation_forward(invocation);
    }
    call.site = call.site->origin == ORIGIN_PYTHON ? site_behind_mpi4py(&call)
                                                   : site_in_program(call.site, invocation);
    call.site->calls++;
    checker.board->sites.items[call.site->number].calls++;
    int is_counted =
        !call.outer && invocation->id != ID_Comm_rank && invocation->id != ID_Comm_size;
    calls_in_progress += is_counted;
    const int outer_site = thread->shown->site;
    show(thread, &call, call.site->number);
    if (checker.is_behind && invocation->id != ID_Send)
        messages_catch_up();
    int error = check_phase(&call) && arguments_read(&call) ? call.function->handle(&call)
                                                            : call_forward(&call);
    show(thread, call.outer, outer_site);
    calls_in_progress -= is_counted;
    checker_leave(thread);
    return error;
}

static void leave_to_parent(void)
{
    is_forked = true;
}

EXPORTED checker_start jobdoctor_checker_start;
checker_entry *jobdoctor_checker_start(const struct shim *shim)
{
    int saved = errno;
    checker.shim = shim;
    bool is_heard = report_connect() && pthread_key_create(&thread_key, end_thread) == 0;
    errno = saved;
    if (!is_heard)
        return NULL;
    shim->move_census(&checker.board->census);
    pthread_atfork(NULL, NULL, leave_to_parent);
    return check_call;
}
