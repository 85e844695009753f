// Which threads could still call MPI, and what orders them: creation, joins and barriers.
// One clock stands in for a vector of them, so some order is seen that is not there, never less.
#include "shim/next.h"
#include "shim/shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

// A musl program gets the shim too, and would not start if these were required.
#pragma weak __pthread_register_cancel
#pragma weak __pthread_unregister_cancel
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): behind pthread_atfork
__attribute__((weak)) int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *);

static bool is_glibc(void)
{
    return __register_atfork;
}

enum thread_kind { THREAD_OWN, THREAD_HELPER, THREAD_OPENMP, THREAD_JOINER };

struct birth {
    void *(*start)(void *);
    void *argument;
    enum thread_kind kind;
    uint64_t seen;
};

static THREAD_LOCAL struct thread_order order;
static THREAD_LOCAL enum thread_kind own_kind;
static uint64_t now, last_barrier_entry;

static pthread_mutex_t census_lock = PTHREAD_MUTEX_INITIALIZER;
static struct board_census early_census, *census = &early_census;

struct thread_order *shim_thread_order(void)
{
    return &order;
}

uint64_t shim_tick(void)
{
    return __atomic_add_fetch(&now, 1, __ATOMIC_RELAXED);
}

void shim_move_census(struct board_census *to)
{
    pthread_mutex_lock(&census_lock);
    *to = *census;
    census = to;
    pthread_mutex_unlock(&census_lock);
}

static void leave_census(void)
{
    census_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    early_census = (struct board_census){0};
    census = &early_census;
}

static __attribute__((constructor)) void prepare_for_fork(void)
{
    if (is_glibc())
        __register_atfork(NULL, NULL, leave_census, NULL);
}

static void count(enum thread_kind kind, int change)
{
    pthread_mutex_lock(&census_lock);
    census->helpers += kind == THREAD_HELPER ? change : 0;
    __atomic_add_fetch(&census->openmp_workers, kind == THREAD_OPENMP ? change : 0,
                       __ATOMIC_RELAXED);
    census->joiners += kind == THREAD_JOINER ? change : 0;
    pthread_mutex_unlock(&census_lock);
}

static void uncount(void *kind)
{
    count(*(enum thread_kind *)kind, -1);
}

static void *live(void *context)
{
    struct birth birth = *(struct birth *)context;
    void *result;
    free(context);
    own_kind = birth.kind;
    order = (struct thread_order){birth.seen, .makes_helpers = birth.kind == THREAD_HELPER};
    count(birth.kind, 1);
    pthread_cleanup_push(uncount, &birth.kind);
    result = birth.start(birth.argument);
    pthread_cleanup_pop(true);
    return result;
}

static enum thread_kind kind_of(void *(*start)(void *))
{
    struct module module;
    const char *path = shim_module_at((const void *)start, &module) ? module.path : "";
    if (module_is_among(path, "libgomp libomp libiomp"))
        return THREAD_OPENMP;
    return order.makes_helpers || module_is_among(path, "libopenblas libscipy_openblas libucs. "
                                                        "libpmix. libfabric. libopen-pal.")
               ? THREAD_HELPER
               : THREAD_OWN;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*start)(void *), void *argument)
{
    if (!is_glibc())
        return NEXT(pthread_create)(thread, attributes, start, argument);
    struct birth *birth = malloc(sizeof *birth);
    if (!birth)
        return EAGAIN;
    *birth = (struct birth){start, argument, kind_of(start),
                            order.seen > order.own ? order.seen : order.own};
    int error = NEXT(pthread_create)(thread, attributes, live, birth);
    if (error)
        free(birth);
    return error;
}

EXPORTED int pthread_join(pthread_t thread, void **result)
{
    if (!is_glibc())
        return NEXT(pthread_join)(thread, result);
    enum thread_kind kind = own_kind == THREAD_OWN ? THREAD_JOINER : THREAD_OWN;
    int error;
    count(kind, 1);
    pthread_cleanup_push(uncount, &kind);
    error = NEXT(pthread_join)(thread, result);
    pthread_cleanup_pop(true);
    order.seen = shim_tick();
    return error;
}

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    uint64_t entry = shim_tick(), last = __atomic_load_n(&last_barrier_entry, __ATOMIC_RELAXED);
    while (last < entry && !__atomic_compare_exchange_n(&last_barrier_entry, &last, entry, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    int result = NEXT(pthread_barrier_wait)(barrier);
    last = __atomic_load_n(&last_barrier_entry, __ATOMIC_RELAXED);
    order.seen = last > order.seen ? last : order.seen;
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
