#include "checker/handles.h"

#include "checker/comms.h"
#include "checker/report.h"
#include "checker/types.h"

enum { FIRST_BUCKETS = 1024, REMEMBERED_FREES = 1024 };

static const char *const kind_names[] = {"communicator", "datatype", "group", "operation",
                                         "window"};

static struct handle *first_buckets[FIRST_BUCKETS], **buckets = first_buckets, *spares;
static size_t bucket_count = FIRST_BUCKETS, entry_count;

static struct handle **bucket_of(word value)
{
    return &buckets[(value * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (bucket_count - 1)];
}

struct handle *handle_find(enum handle_kind kind, word value)
{
    struct handle *handle = *bucket_of(value);
    while (handle && (handle->value != value || handle->kind != kind))
        handle = handle->next;
    return handle;
}

static void link_handle(struct handle *handle)
{
    struct handle **bucket = bucket_of(handle->value);
    handle->next = *bucket;
    *bucket = handle;
}

static void grow(void)
{
    struct handle **old = buckets;
    size_t old_count = bucket_count;
    bucket_count *= 4;
    buckets = checker_allocate(bucket_count * sizeof(void *));
    for (size_t i = 0; i < old_count; i++) {
        for (struct handle *handle = old[i], *next; handle; handle = next) {
            next = handle->next;
            link_handle(handle);
        }
    }
    if (old != first_buckets)
        free(old);
}

struct handle *handle_add(enum handle_kind kind, word value, const struct site *made)
{
    struct handle *handle = handle_find(kind, value);
    if (handle && handle->references) {
        handle->references++;
        return handle;
    }
    if (handle)
        handle_remove(handle);
    if (++entry_count > bucket_count)
        grow();
    handle = POOL_TAKE(spares);
    *handle = (struct handle){value, kind, 1, made};
    link_handle(handle);
    return handle;
}

void handle_remove(struct handle *handle)
{
    struct handle **link = bucket_of(handle->value);
    while (*link != handle)
        link = &(*link)->next;
    *link = handle->next;
    POOL_GIVE(spares, handle);
    entry_count--;
}

static word null_of(enum handle_kind kind)
{
    return kind == HANDLE_COMM    ? HANDLE_WORD(MPI_COMM_NULL)
           : kind == HANDLE_TYPE  ? HANDLE_WORD(MPI_DATATYPE_NULL)
           : kind == HANDLE_GROUP ? HANDLE_WORD(MPI_GROUP_NULL)
           : kind == HANDLE_OP    ? HANDLE_WORD(MPI_OP_NULL)
                                  : HANDLE_WORD(MPI_WIN_NULL);
}

// Whether it is unsafe even to ask MPI about the value.
static bool is_malformed(enum handle_kind kind, word value)
{
#ifdef MPICH
    enum { KIND_BITS = 0x3c000000, STORAGE_SHIFT = 30 };
    return (value & KIND_BITS) != (null_of(kind) & KIND_BITS) || !(value >> STORAGE_SHIFT);
#else
    enum { LOWEST_ADDRESS = 1 << 16 };
    (void)kind;
    return value < LOWEST_ADDRESS || value % sizeof(void *);
#endif
}

bool handle_check(struct call *call, enum handle_kind kind, word value, struct handle **entry)
{
    struct handle *handle = *entry = handle_find(kind, value);
    if (handle && handle->references)
        return true;
    if (handle) {
        // A callback is rightly handed an object whose last reference has gone.
        if (call->outer && handle->object)
            return true;
        *entry = NULL;
        if (call->outer || checker.has_unmodelled) {
            handle_remove(handle);
            return true;
        }
        report_call(call, FAULT_MPI_FREED_HANDLE, handle->freed, "the %s was freed",
                    kind_names[kind]);
        call->is_invalid = true;
        return false;
    }
    if (value == null_of(kind))
        return report_invalid(call, "the %s is the null handle", kind_names[kind]);
    if (is_malformed(kind, value))
        return report_invalid(call, "the %s is %#lx, which is no handle of one", kind_names[kind],
                              (unsigned long)value);
    return true;
}

static word read_handle(const void *at)
{
    return HANDLE_WORD(*(const MPI_Comm *)at);
}

struct handle *handle_add_made(const struct call *call)
{
    word value = read_handle(call->made);
    if (value == null_of(call->made_kind) || value == HANDLE_WORD(MPI_GROUP_EMPTY))
        return NULL;
    // Only a group's handle is given out twice; any other was freed out of sight.
    struct handle *stale =
        call->made_kind == HANDLE_GROUP ? NULL : handle_find(call->made_kind, value);
    if (stale)
        handle_remove(stale);
    return handle_add(call->made_kind, value, call->site);
}

// Freed handles are kept for a while, to recognise a stale copy.
static void remember_free(const struct handle *handle)
{
    static struct {
        enum handle_kind kind;
        word value;
    } freed[REMEMBERED_FREES];
    static size_t next;
    struct handle *oldest = handle_find(freed[next].kind, freed[next].value);
    if (oldest && oldest != handle && !oldest->references && !oldest->object)
        handle_remove(oldest);
    freed[next].kind = handle->kind;
    freed[next].value = handle->value;
    next = (next + 1) % REMEMBERED_FREES;
}

static bool is_predefined(enum handle_kind kind, word value)
{
    return kind == HANDLE_COMM
               ? value == HANDLE_WORD(MPI_COMM_WORLD) || value == HANDLE_WORD(MPI_COMM_SELF)
           : kind == HANDLE_TYPE ? type_is_predefined((MPI_Datatype)value)
                                 : kind == HANDLE_OP && op_number((MPI_Op)value) != OP_USER;
}

void *handle_retire(struct call *call, enum handle_kind kind)
{
    word value = read_handle(ARGUMENT(call, 0, void *));
    struct handle *handle;
    if (!handle_check(call, kind, value, &handle))
        return NULL;
    if (is_predefined(kind, value)) {
        report_invalid(call, "a predefined %s cannot be freed", kind_names[kind]);
        return NULL;
    }
    if (!handle || !handle->references || --handle->references)
        return NULL;
    handle->freed = call->site;
    remember_free(handle);
    return handle->object;
}

int handle_free(struct call *call)
{
    enum handle_kind kind = variant_of(call);
    word value = read_handle(ARGUMENT(call, 0, void *));
    void *object = handle_retire(call, kind);
    int error = call_forward(call);
    struct handle *handle = handle_find(kind, value);
    if (handle && !handle->references && error && !call->is_invalid) {
        handle->references = 1; // a callback has refused
        return error;
    }
    if (handle && !handle->references && handle->object == object)
        handle->object = NULL;
    if (object && kind == HANDLE_COMM)
        comm_release(object);
    else if (object)
        type_release(object);
    return error;
}

int handle_local(struct call *call)
{
    int error = call_forward(call);
    if (!error && call->made)
        handle_add_made(call);
    return error;
}

void handles_each(enum handle_kind kind, void (*visit)(const struct handle *handle))
{
    for (size_t i = 0; i < bucket_count; i++)
        for (const struct handle *handle = buckets[i]; handle; handle = handle->next)
            if (handle->references && handle->kind == kind)
                visit(handle);
}

static void report_leak(const struct handle *handle)
{
    // Python's objects are its collector's business, and are often left to the exit.
    if (handle->made && handle->made->origin != ORIGIN_PYTHON)
        report(FAULT_MPI_LEAK, handle->made, party_here(NULL),
               "the %s still exists at MPI_Finalize", kind_names[handle->kind]);
}

void handles_report_leaks(void)
{
    for (enum handle_kind kind = HANDLE_COMM; kind <= HANDLE_WINDOW; kind++)
        handles_each(kind, report_leak);
}
