// One MPI call on its way through the checker, and the state that all calls share.
// The checker's code runs under one lock, which is let go for the time of the real call.
#pragma once

#include "shim/shim.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

// A function's variant is one value of its handler's own enum, and any of these flags.
enum {
    VARIANT_MASK = 0xff,
    IS_LARGE = 1 << 8,
    IS_PERSISTENT = 1 << 9,
    IS_POLL = 1 << 10,
    IS_ANYTIME = 1 << 11,
    CALLS_BACK = 1 << 12 // it runs attributes' callbacks, and makes no MPI calls of its own
};
enum { SEND_STANDARD, SEND_SYNCHRONOUS, SEND_BUFFERED };
enum { EXCHANGE_IN_PLACE = 1 };
enum { PROBE_CLAIMS = 1 };
enum { COMPLETE_ONE, COMPLETE_ALL, COMPLETE_ANY, COMPLETE_SOME };
enum {
    SHAPE_BARRIER,
    SHAPE_NEIGHBOURS,
    SHAPE_BROADCAST,
    SHAPE_REDUCE,
    SHAPE_EXSCAN,
    SHAPE_REDUCE_SCATTER,
    SHAPE_GATHER,
    SHAPE_SCATTER,
    SHAPE_ALL_TO_ALL,
};
enum { COMM_COPY, COMM_PART, COMM_SPLIT, COMM_GRID, COMM_BRIDGE, COMM_OF_GROUP };
enum { WINDOW_GIVEN, WINDOW_ALLOCATED, WINDOW_DYNAMIC };
enum { EPOCH_START, EPOCH_COMPLETE, EPOCH_POST, EPOCH_WAIT, EPOCH_LOCK, EPOCH_UNLOCK, EPOCH_FLUSH };
enum { ACCESS_PUT, ACCESS_GET, ACCESS_UPDATE, ACCESS_FETCH, ACCESS_ELEMENT };
enum handle_kind {
    HANDLE_COMM,
    HANDLE_TYPE,
    HANDLE_GROUP,
    HANDLE_OP,
    HANDLE_WINDOW,
    HANDLE_REQUEST,
    HANDLE_MESSAGE
};

struct call;
typedef int handler(struct call *call);

struct function {
    const char *name;
    handler *handle;
    int variant;
    const char *parameters;
};

extern const struct function functions[FUNCTION_COUNT];

#define FUNCTION(name, kind, ...) handler handle_##kind;
#include "functions.def" // NOLINT(readability-redundant-declaration)
#undef FUNCTION

// A buffer as the program described it.
struct side {
    char *buffer;
    int64_t count;
    MPI_Datatype type;
    const void *counts, *offsets;
    const MPI_Datatype *types;
};

struct call {
    struct invocation *invocation;
    const struct function *function;
    struct thread *thread;
    struct site *site;
    struct call *outer; // the call whose callback made this one

    struct comm *comm;
    struct window *window;
    struct side send, receive;
    int destination, source, send_tag, receive_tag, root, target;
    MPI_Op op;
    MPI_Request *request;
    word *status; // the argument itself, so that it can be replaced
    void *made;   // where the handle of a new object goes
    enum handle_kind made_kind;
    bool has_root, has_op, has_target;
    bool is_invalid; // an argument is, so the call is passed on and not followed
    bool was_reported;
};

struct thread {
    struct board_thread *shown;
    struct call *call;
    struct thread_order *order;
    int64_t number;
    int index;      // on the board
    bool is_inside; // the checker's own code is running
    bool is_direct; // so its MPI calls pass straight through, though it may not hold the lock
    bool holds_lock;
};

struct checker {
    const struct shim *shim;
    struct board *board;
    struct board_orders orders;
    int level;           // of thread support
    bool is_together;    // every rank has a checker, and they are in touch
    bool has_unmodelled; // handles may exist that were made out of sight
    bool has_session;
    int open_sessions;      // each has its own thread level, and objects that outlive MPI_Finalize
    bool allows_overtaking; // the program has said so of some communicator
    bool is_behind;         // a message has been received and not yet checked
    int64_t main_thread;
    struct site *init_site, *finalize_site;
    int tag_limit;
    int64_t step;        // counts the beginnings and ends of operations
    int64_t last_signal; // the last step by which another rank could learn of this one's progress
    uint64_t turns;      // counts the calls that do more than post an operation
};

extern struct checker checker;

static inline int variant_of(const struct call *call)
{
    return call->function->variant & VARIANT_MASK;
}

static inline bool call_is(const struct call *call, int flag)
{
    return call->function->variant & flag;
}

#define ARGUMENT(call, index, type) ((type)(call)->invocation->arguments[index])

// An item of an array of counts, whose width depends on the function.
static inline int64_t call_count_at(const struct call *call, const void *counts, int index)
{
    return call_is(call, IS_LARGE) ? ((const int64_t *)counts)[index]
                                   : ((const int *)counts)[index];
}

// Makes the real call. `wait` says how the transfers that this thread waits for can release it.
int call_forward_waiting(struct call *call, enum wait_kind wait);

static inline int call_forward(struct call *call)
{
    return call_forward_waiting(call, WAIT_UNKNOWN);
}

// Around anything else that may block. The checker's state must not be touched in between.
void call_pause(struct call *call, enum wait_kind wait);
// The same, when it is the checker itself that calls MPI meanwhile.
void call_pause_inside(struct call *call, enum wait_kind wait);
void call_resume(struct call *call);

// For code that MPI or libc calls back. NULL if the checker's own code is already running.
struct thread *checker_enter(void);
// False in a forked child.
bool checker_is_own_process(void);
void checker_leave(struct thread *thread);
// The calling thread's innermost call, or NULL. Safe in a signal handler.
const struct call *checker_current_call(void);

// Zeroed. Ends the process if there is no memory.
void *checker_allocate(size_t size) __attribute__((returns_nonnull, malloc));
double checker_clock(void);
// Whether any of these space-separated variables is set, and not to 0.
bool checker_sees_switch(const char *variables);

// Objects of one type that come and go too fast for malloc. They are not cleared.
#define POOL_TAKE(pool)                                                                            \
    ({                                                                                             \
        typeof(pool) taken_ = (pool) ? (pool) : checker_allocate(sizeof *(pool));                  \
        (pool) = taken_->next;                                                                     \
        taken_;                                                                                    \
    })
#define POOL_GIVE(pool, object) ((object)->next = (pool), (pool) = (object))

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}
