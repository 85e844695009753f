// The calls that send, receive and probe.
#include "checker/handles.h"
#include "checker/report.h"
#include "checker/requests.h"
#include "checker/transfers.h"

// The source, tag and size of what arrives are needed even when the program does not want them.
static MPI_Status *status_of(struct call *call, MPI_Status *own)
{
    if (!call->status)
        return NULL;
    if ((MPI_Status *)*call->status == MPI_STATUS_IGNORE)
        *call->status = (word)own;
    return (MPI_Status *)*call->status;
}

// Makes a blocking call that consists of these operations.
static int run(struct call *call, struct operation **operations, int count)
{
    MPI_Status own;
    const MPI_Status *status = status_of(call, &own);
    enum wait_kind wait = WAIT_ALL;
    for (int i = 0; i < count; i++) {
        operation_start(operations[i], false);
        struct board_transfer *shown = operation_shown(operations[i]);
        transfer_await(shown, call);
        if ((!shown && !operation_is_trivial(operations[i])) ||
            operations[i]->mode == SEND_BUFFERED)
            wait = WAIT_UNKNOWN;
    }
    // Of a send and a receive at once, either may have ended long ago.
    int error = call_forward_waiting(call, count > 1 && wait == WAIT_ALL ? WAIT_ANY : wait);
    if (error)
        messages_audit();
    for (int i = 0; i < count; i++) {
        operation_finish(operations[i], (struct ending){call->site, status, true, error});
        operation_free(operations[i]);
    }
    return error;
}

static int issue(struct call *call, struct operation *operation)
{
    if (!call->request)
        return run(call, &operation, 1);
    if (!operation->is_persistent)
        operation_start(operation, true);
    return operation_issue(call, operation, call_forward(call));
}

// Nothing is moved to or from MPI_PROC_NULL, so that side's buffer is nobody's concern.
static bool read_data(struct call *call, const struct side *side, int rank, enum use use,
                      struct data *data)
{
    return buffer_read(call, side, rank != MPI_PROC_NULL, use, data);
}

// A call with an invalid argument may go through all the same, and take a message or send one.
static int pass_on(struct call *call)
{
    struct comm *comm = call->comm;
    int error = call_forward(call);
    if (!error && comm && comm_is_shared(comm)) {
        arrival_abandon(arrival_expect(call->site, comm, call->source, call->receive_tag), true);
        if (call->destination != MPI_PROC_NULL)
            messages_forget(comm, comm->peers->ranks[call->destination]);
    }
    return error;
}

// A small blocking message from a busy site is all latency. So the note follows the message, and
// the receiver reads it after its own next send, or else in its next call or its last moments.
static bool is_hurried(const struct call *call, const struct data *data, int rank)
{
    enum { PATIENT_CALLS = 64, LARGEST_HURRIED = 256 };
    return call->site->calls > PATIENT_CALLS && data_bytes(data) <= LARGEST_HURRIED && rank >= 0 &&
           !call->thread->holds_lock && !call->outer && comm_is_shared(call->comm) &&
           !checker.orders.message_limit;
}

static int send_hurriedly(struct call *call, const struct data *data)
{
    struct departure departure =
        message_begin(call->site, call->comm, data, call->destination, call->send_tag);
    transfer_await(departure.shown, call);
    int error = call_forward_waiting(call, WAIT_ALL);
    if (error)
        message_withdraw(call->comm, &departure);
    else
        message_announce(&departure, call->site, data, SEND_STANDARD);
    message_sent(&departure, call->site, !error);
    messages_catch_up();
    return error;
}

static int receive_hurriedly(struct call *call, const struct data *data)
{
    MPI_Status own;
    const MPI_Status *status = status_of(call, &own);
    struct arrival *arrival =
        arrival_expect(call->site, call->comm, call->source, call->receive_tag);
    arrival_describe(arrival, call->site, data);
    transfer_await(arrival_shown(arrival), call);
    int error = call_forward_waiting(call, WAIT_ALL);
    if (error) {
        messages_audit();
        arrival_abandon(arrival, true);
    } else {
        arrival_complete_for_now(arrival, status);
    }
    return error;
}

int handle_send(struct call *call)
{
    struct data data;
    bool is_valid = read_data(call, &call->send, call->destination, USE_READ, &data);
    if (is_valid && call->invocation->id == ID_Send && is_hurried(call, &data, call->destination))
        return send_hurriedly(call, &data);
    messages_catch_up();
    return is_valid ? issue(call, operation_new(call, OPERATION_SEND, &data)) : pass_on(call);
}

int handle_receive(struct call *call)
{
    struct data data;
    if (!read_data(call, &call->receive, call->source, USE_CAPACITY, &data))
        return pass_on(call);
    return call->invocation->id == ID_Recv && is_hurried(call, &data, call->source)
               ? receive_hurriedly(call, &data)
               : issue(call, operation_new(call, OPERATION_RECEIVE, &data));
}

int handle_exchange(struct call *call)
{
    struct data sent, received;
    bool in_place = variant_of(call) == EXCHANGE_IN_PLACE;
    if (!read_data(call, &call->send, call->destination, USE_READ, &sent) ||
        !read_data(call, in_place ? &call->send : &call->receive, call->source, USE_CAPACITY,
                   &received))
        return pass_on(call);
    if (!in_place)
        buffers_check_apart(call, &sent, &received);
    if (call->request) { // MPICH gives no usable status for these
        int error = pass_on(call);
        return operation_issue(call, operation_new(call, OPERATION_OPAQUE, NULL), error);
    }
    return run(call,
               (struct operation *[]){operation_new(call, OPERATION_SEND, &sent),
                                      operation_new(call, OPERATION_RECEIVE, &received)},
               2);
}

int handle_probe(struct call *call)
{
    struct comm *comm = call->comm;
    MPI_Status own = {0};
    const MPI_Status *status = status_of(call, &own);
    bool is_poll = call_is(call, IS_POLL);
    // What the program receives next depends on what happens to have come.
    bool is_open = is_poll || call->source == MPI_ANY_SOURCE;
    if (is_open && !comm->first_wildcard_step)
        comm->first_wildcard_step = ++checker.step;
    struct board_transfer *shown = NULL;
    if (!is_poll && comm_is_shared(comm) && call->source != MPI_PROC_NULL)
        shown = transfer_begin(
            TRANSFER_RECEIVE, call->site, comm->id,
            call->source == MPI_ANY_SOURCE ? BOARD_ANY : comm->peers->ranks[call->source],
            call->receive_tag == MPI_ANY_TAG ? BOARD_ANY : call->receive_tag, ++checker.step, 0);
    transfer_await(shown, call);
    int error = call_forward_waiting(call, shown ? WAIT_ALL : WAIT_UNKNOWN);
    transfer_end(shown);
    if (error || (is_poll && !*ARGUMENT(call, 3, int *)))
        return error;
    comm->was_probed |= is_open;
    if (variant_of(call) != PROBE_CLAIMS)
        return error;
    struct arrival *arrival = arrival_expect(
        call->site, comm, call->source == MPI_PROC_NULL ? MPI_PROC_NULL : status->MPI_SOURCE,
        status->MPI_TAG);
    if (arrival)
        handle_add(HANDLE_MESSAGE, HANDLE_WORD(*ARGUMENT(call, 3 + is_poll, MPI_Message *)),
                   call->site)
            ->object = arrival;
    return error;
}

int handle_receive_claimed(struct call *call)
{
    struct handle *message =
        handle_find(HANDLE_MESSAGE, HANDLE_WORD(*ARGUMENT(call, 3, MPI_Message *)));
    struct arrival *arrival = message ? message->object : NULL;
    struct data data;
    if (message)
        handle_remove(message);
    call->source = arrival ? MPI_ANY_SOURCE : MPI_PROC_NULL;
    if (!read_data(call, &call->receive, call->source, USE_CAPACITY, &data)) {
        arrival_abandon(arrival, true);
        return call_forward(call);
    }
    struct operation *operation = operation_new(call, OPERATION_RECEIVE, &data);
    operation->arrival = arrival;
    if (arrival) // it has its message, so it waits for nobody
        arrival_shown(arrival)->is_done = true;
    return issue(call, operation);
}
