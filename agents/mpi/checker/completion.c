// The calls that take requests: wait, test, start, cancel and free.
#include "checker/handles.h"
#include "checker/report.h"
#include "checker/transfers.h"
#include "checker/twins.h"

#include <sched.h>

enum { FEW = 32 };

// The requests of one call.
struct batch {
    struct call *call;
    int count;
    MPI_Request *requests;
    struct operation **operations; // NULL for a null or unknown request
    MPI_Status *statuses;
    bool has_doubts;
    struct overlap_wait *wait; // NULL unless it waits for a large message
};

static struct operation *take(struct batch *batch, const MPI_Request *address)
{
    struct call *call = batch->call;
    struct handle *handle = handle_find(HANDLE_REQUEST, HANDLE_WORD(*address));
    if (!handle)
        return NULL;
    if (handle->in_use < handle->references) {
        struct operation *operation = twins_choose(call, handle, address, &batch->has_doubts);
        operation->user = call;
        handle->in_use++;
        return operation;
    }
    const struct operation *busy = handle->object;
    if (checker.has_unmodelled || call->outer)
        return NULL;
    if (busy->user != call)
        report_call(call, FAULT_MPI_SHARED_REQUEST, busy->site, "the other thread is in %s",
                    busy->user->function->name);
    else if (busy->is_active || call->function->handle == handle_start)
        report_call(call, FAULT_MPI_REQUEST, busy->site, "the same request is in the array twice");
    return NULL;
}

static void put_back(struct operation *operation)
{
    operation->user = NULL;
    operation->handle->in_use--;
    transfer_await(operation_shown(operation), NULL);
}

// If a call may mean any of some twins, all are checked now, while all are pending.
static void settle_doubts(const struct batch *batch, bool ends_all)
{
    const struct handle *settled = NULL;
    for (int i = 0; i < batch->count; i++) {
        struct handle *handle = batch->operations[i] ? batch->operations[i]->handle : NULL;
        if (!handle || handle == settled || handle->references == 1 ||
            (ends_all && handle->in_use == handle->references))
            continue;
        settled = handle;
        if (batch->has_doubts)
            twins_settle(batch->call, handle);
        else
            twins_release(batch->call, handle);
    }
}

// Shows what the thread is about to wait for.
static enum wait_kind await_batch(const struct batch *batch)
{
    bool is_known = true;
    for (int i = 0; i < batch->count; i++) {
        const struct operation *operation = batch->operations[i];
        struct board_transfer *shown = operation ? operation_shown(operation) : NULL;
        transfer_await(shown, batch->call);
        is_known &= shown || (operation ? operation_is_trivial(operation)
                                        : batch->requests[i] == MPI_REQUEST_NULL);
    }
    return !is_known ? WAIT_UNKNOWN : variant_of(batch->call) == COMPLETE_ALL ? WAIT_ALL : WAIT_ANY;
}

// MPI_Waitall does not say which requests it still waits for, so they are watched from here first.
static void watch_batch(const struct batch *batch)
{
    enum { SPINS = 64 };
    struct call *call = batch->call;
    call_pause_inside(call, WAIT_ALL);
    int error = 0, spins = 0;
    for (int next = 0; next < batch->count && !error;) {
        // The first one that is open is enough to wait on, but now and then all are asked.
        bool asks_all = ++spins % SPINS == 0;
        for (int i = next; i < batch->count && !error && (i == next || asks_all); i++) {
            struct board_transfer *shown =
                batch->operations[i] ? operation_shown(batch->operations[i]) : NULL;
            int is_done = !shown || shown->is_done;
            if (!is_done)
                error = PMPI_Request_get_status(batch->requests[i], &is_done, MPI_STATUS_IGNORE);
            if (shown && is_done && batch->wait && !shown->is_done)
                batch->operations[i]->passage.arrived_at = checker_clock();
            if (shown && is_done)
                shown->is_done = true;
            next += i == next && is_done;
        }
        if (asks_all && __atomic_load_n(&checker.board->has_many_callers, __ATOMIC_RELAXED))
            sched_yield();
    }
    call_resume(call);
}

static void end_one(const struct batch *batch, int index, const MPI_Status *status, int error)
{
    const struct call *call = batch->call;
    struct operation *operation =
        index >= 0 && index < batch->count ? batch->operations[index] : NULL;
    bool is_in_status =
        error && variant_of(call) != COMPLETE_ONE && variant_of(call) != COMPLETE_ANY;
    if (!operation || (is_in_status && status->MPI_ERROR == MPI_ERR_PENDING))
        return;
    bool waited = !call_is(call, IS_POLL) && variant_of(call) <= COMPLETE_ALL;
    batch->operations[index] = NULL;
    put_back(operation);
    operation_finish(operation, (struct ending){call->site, status, waited,
                                                is_in_status ? status->MPI_ERROR : error,
                                                operation->passage.posted_at ? batch->wait : NULL});
    operation->is_active = false;
    if (!operation->is_persistent || batch->requests[index] == MPI_REQUEST_NULL)
        operation_retire(operation);
}

static void end_completed(const struct batch *batch, int error)
{
    const struct call *call = batch->call;
    const int variant = variant_of(call);
    int error_class = MPI_SUCCESS;
    if (error) {
        PMPI_Error_class(error, &error_class);
        messages_audit();
    }
    if (error && variant != COMPLETE_ONE && variant != COMPLETE_ANY &&
        error_class != MPI_ERR_IN_STATUS)
        return;
    if (variant == COMPLETE_SOME) {
        const int count = *ARGUMENT(call, 2, int *), *indexes = ARGUMENT(call, 3, int *);
        for (int i = 0; count != MPI_UNDEFINED && i < count; i++)
            end_one(batch, indexes[i], &batch->statuses[i], error);
        return;
    }
    const int flag_at = variant == COMPLETE_ONE ? 1 : variant == COMPLETE_ALL ? 2 : 3;
    if (!error && call_is(call, IS_POLL) && !*ARGUMENT(call, flag_at, int *))
        return;
    if (variant == COMPLETE_ANY)
        end_one(batch, *ARGUMENT(call, 2, int *), batch->statuses, error);
    for (int i = 0; variant != COMPLETE_ANY && i < batch->count; i++)
        end_one(batch, i, &batch->statuses[i], error);
}

// False if the array is missing.
static bool begin_batch(struct call *call, struct batch *batch, struct operation **few)
{
    bool is_single = call->function->parameters[0] == 'p';
    *batch = (struct batch){call, is_single ? 1 : ARGUMENT(call, 0, int),
                            ARGUMENT(call, !is_single, MPI_Request *), few};
    if (batch->count && !batch->requests)
        return report_invalid(call, "the array of requests is a null pointer");
    if (batch->count > FEW)
        batch->operations = checker_allocate((size_t)batch->count * sizeof(void *));
    for (int i = 0; i < batch->count; i++)
        batch->operations[i] = take(batch, &batch->requests[i]);
    return true;
}

static void end_batch(const struct batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        if (batch->operations[i])
            put_back(batch->operations[i]);
    if (batch->count > FEW)
        free(batch->operations);
}

static void look_before_wait(struct batch *batch, struct overlap_wait *wait)
{
    for (int i = 0; i < batch->count; i++) {
        struct operation *operation = batch->operations[i];
        if (!operation)
            continue;
        for (int side = 0; side < 2; side++)
            hold_look(&operation->holds[side], batch->call->site);
        if (!operation->passage.posted_at || call_is(batch->call, IS_POLL))
            continue;
        if (!batch->wait)
            *(batch->wait = wait) = (struct overlap_wait){0};
        passage_await(&operation->passage, operation->holds, wait);
    }
}

static void look_after_wait(const struct batch *batch)
{
    const double now = checker_clock();
    for (int i = 0; i < batch->count; i++) {
        struct operation *operation = batch->operations[i];
        if (operation && operation->passage.posted_at)
            passage_arrive(&operation->passage, operation->holds, now, batch->wait);
    }
}

int handle_complete(struct call *call)
{
    struct operation *few[FEW];
    MPI_Status few_statuses[FEW], *many_statuses = NULL;
    struct batch batch;
    const bool is_poll = call_is(call, IS_POLL);
    word *statuses = &call->invocation->arguments[strlen(call->function->parameters) - 1];
    bool is_ignored = (MPI_Status *)*statuses == MPI_STATUSES_IGNORE; // the same as for one status
    if ((!is_ignored && !*statuses) || !begin_batch(call, &batch, few))
        return call_forward(call);
    if (is_ignored && !call->status && batch.count > FEW)
        many_statuses = checker_allocate((size_t)batch.count * sizeof *many_statuses);
    if (is_ignored)
        *statuses = (word)(many_statuses ? many_statuses : few_statuses);
    batch.statuses = (MPI_Status *)*statuses;
    settle_doubts(&batch, variant_of(call) == COMPLETE_ALL);
    struct overlap_wait overlap;
    look_before_wait(&batch, &overlap);

    enum wait_kind wait = is_poll ? WAIT_UNKNOWN : await_batch(&batch);
    if (wait == WAIT_ALL && batch.count > 1)
        watch_batch(&batch);
    int error = call_forward_waiting(call, wait);
    if (batch.wait)
        look_after_wait(&batch);
    end_completed(&batch, error);
    if (batch.wait)
        overlap_wait_end(batch.wait, call->site);
    end_batch(&batch);
    free(many_statuses);
    return error;
}

static void start_again(struct call *call, struct operation *operation)
{
    if (operation->data.type)
        buffer_start(call, &operation->data,
                     operation->kind == OPERATION_SEND ? USE_READ : USE_CAPACITY);
    operation_start(operation, true);
}

int handle_start(struct call *call)
{
    struct operation *few[FEW];
    struct batch batch;
    if (!begin_batch(call, &batch, few))
        return call_forward(call);
    for (int i = 0; i < batch.count; i++) {
        struct operation *operation = batch.operations[i];
        if (batch.requests[i] == MPI_REQUEST_NULL)
            report_invalid(call, "the request is MPI_REQUEST_NULL");
        else if (operation && operation->is_active)
            report_call(call, FAULT_MPI_REQUEST, operation->site, "the request is %s",
                        operation->is_persistent ? "already active" : "not persistent");
        else if (operation)
            start_again(call, operation);
    }
    int error = call_forward(call);
    for (int i = 0; i < batch.count; i++) {
        struct operation *operation = batch.operations[i];
        if (!operation)
            continue;
        hold_look(operation->holds, call->site);
        // Open MPI replaces a persistent request whose last message is still on its way.
        if (!error && operation->handle->value != HANDLE_WORD(batch.requests[i])) {
            put_back(operation);
            operation_move(operation, &batch.requests[i]);
            batch.operations[i] = NULL;
        }
    }
    end_batch(&batch);
    return error;
}

// Any thread may cancel a request or ask about it, even one that another thread waits for.
static struct operation *peek(MPI_Request request)
{
    const struct handle *handle = handle_find(HANDLE_REQUEST, HANDLE_WORD(request));
    return handle ? ((struct operation *)handle->object)->previous : NULL;
}

int handle_cancel(struct call *call)
{
    MPI_Request request = *ARGUMENT(call, 0, MPI_Request *);
    struct operation *operation = peek(request);
    if (request == MPI_REQUEST_NULL)
        report_invalid(call, "the request is MPI_REQUEST_NULL");
    if (operation && operation->kind == OPERATION_COLLECTIVE && operation->handle->references == 1)
        report_call(call, FAULT_MPI_REQUEST, operation->site, "a collective cannot be cancelled");
    for (int i = 0; operation && i < operation->handle->references;
         i++, operation = operation->next) {
        if (operation->kind == OPERATION_SEND && operation->is_followed)
            message_withdraw(operation->comm, &operation->departure);
        if (operation_shown(operation))
            operation_shown(operation)->is_done = true;
        operation->is_cancelled = true;
    }
    return call_forward(call);
}

// The request lives on, but its buffers are the program's again.
static void finish_asked(const struct call *call, MPI_Request request, const MPI_Status *status)
{
    struct operation *operation = peek(request);
    for (int i = 0; operation && i < operation->handle->references;
         i++, operation = operation->next)
        if (!operation->user)
            operation_finish(operation, (struct ending){call->site, status});
}

int handle_request_status(struct call *call)
{
    MPI_Status own;
    if ((MPI_Status *)*call->status == MPI_STATUS_IGNORE)
        *call->status = (word)&own;
    int error = call_forward(call);
    if (!error && *ARGUMENT(call, 1, int *))
        finish_asked(call, ARGUMENT(call, 0, MPI_Request), (MPI_Status *)*call->status);
    return error;
}

// Each is asked again, which finds at least those that the program was told of.
int handle_request_statuses(struct call *call)
{
    const MPI_Request *requests = ARGUMENT(call, 1, const MPI_Request *);
    int error = call_forward(call);
    for (int i = 0; !error && i < ARGUMENT(call, 0, int); i++) {
        const struct operation *operation = peek(requests[i]);
        MPI_Status status;
        int is_done = false;
        if (operation && (operation->is_followed || operation->handle->references > 1))
            PMPI_Request_get_status(requests[i], &is_done, &status);
        if (is_done)
            finish_asked(call, requests[i], &status);
    }
    return error;
}

static void let_go(struct call *call, struct operation *operation, MPI_Request request)
{
    MPI_Status status;
    int is_done = false;
    if (operation->kind == OPERATION_COLLECTIVE && !operation->is_persistent)
        report_call(call, FAULT_MPI_REQUEST, operation->site,
                    "a collective's request must be completed, not freed");
    if (operation->kind == OPERATION_SEND)
        checker.board->detached_bytes = data_bytes(&operation->data);
    if (operation->kind == OPERATION_RECEIVE) {
        if (!operation->is_cancelled)
            report(FAULT_MPI_RECEIVE_FREED, call->site, party_here(operation->site), "%s", "");
        PMPI_Request_get_status(request, &is_done, &status);
        checker.board->hidden_transfers += !is_done;
    }
    operation_finish(operation, (struct ending){.status = is_done ? &status : NULL});
}

int handle_request_free(struct call *call)
{
    struct operation *operation = NULL;
    struct batch batch;
    begin_batch(call, &batch, &operation);
    if (*batch.requests == MPI_REQUEST_NULL)
        report_invalid(call, "the request is MPI_REQUEST_NULL");
    if (operation) {
        settle_doubts(&batch, false);
        put_back(operation);
        if (operation->is_followed)
            let_go(call, operation, *batch.requests);
        operation_retire(operation);
    }
    return call_forward(call);
}
