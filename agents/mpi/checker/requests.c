#include "checker/requests.h"

#include "checker/handles.h"
#include "checker/report.h"
#include "checker/transfers.h"

static struct operation *spares;

struct operation *operation_new(const struct call *call, enum operation_kind kind,
                                const struct data *data)
{
    struct operation *operation = POOL_TAKE(spares);
    memset(operation, 0, offsetof(struct operation, holds));
    operation->holds[0].site = operation->holds[1].site = NULL;
    operation->passage.posted_at = 0;
    operation->kind = kind;
    operation->site = call->site;
    operation->is_persistent = call_is(call, IS_PERSISTENT);
    operation->is_active = !operation->is_persistent;
    if (!data)
        return operation;
    operation->data = *data;
    data->type->references++;
    operation->comm = call->comm;
    if (call->comm)
        call->comm->references++;
    operation->rank = kind == OPERATION_SEND ? call->destination : call->source;
    operation->tag = kind == OPERATION_SEND ? call->send_tag : call->receive_tag;
    operation->mode = call->function->handle == handle_send ? variant_of(call) : SEND_STANDARD;
    return operation;
}

struct operation *operation_for_collective(struct call *call, const struct collective *collective,
                                           const struct data *sent, const struct data *received)
{
    struct operation *operation = operation_new(call, OPERATION_COLLECTIVE, NULL);
    operation->collective = *collective;
    operation->is_followed = true;
    if (operation->is_persistent) {
        transfer_end(collective->shown);
        operation->collective = (struct collective){collective->comm};
        report_gap("the starts of persistent collectives", "only their set-up is compared");
        return operation;
    }
    if (sent && sent->type)
        hold_begin(&operation->holds[0], call->site, sent, USE_READ,
                   payload_checksum(sent, data_bytes(sent)), false);
    if (received)
        hold_begin(&operation->holds[1], call->site, received, USE_WRITTEN, 0,
                   variant_of(call) != SHAPE_BROADCAST);
    return operation;
}

void operation_start(struct operation *operation, bool keeps_buffer)
{
    const struct data *data = &operation->data;
    operation->is_active = true;
    operation->is_cancelled = false;
    if (!data->type || operation->rank == MPI_PROC_NULL)
        return;
    operation->is_followed = true;
    if (operation->kind == OPERATION_SEND) {
        operation->departure =
            message_begin(operation->site, operation->comm, data, operation->rank, operation->tag);
        message_announce(&operation->departure, operation->site, data, operation->mode);
    } else {
        if (operation->comm)
            operation->arrival =
                arrival_expect(operation->site, operation->comm, operation->rank, operation->tag);
        arrival_describe(operation->arrival, operation->site, data);
    }
    if (keeps_buffer)
        hold_begin(operation->holds, operation->site, data,
                   operation->kind == OPERATION_SEND ? USE_READ : USE_CAPACITY,
                   operation->departure.checksum, false);
    if (keeps_buffer && operation->arrival && data_bytes(data) >= SMALLEST_TIMED_MESSAGE)
        passage_begin(&operation->passage, operation->holds);
}

struct board_transfer *operation_shown(const struct operation *operation)
{
    if (!operation->is_followed || operation->is_cancelled)
        return NULL;
    return operation->kind == OPERATION_SEND      ? operation->departure.shown
           : operation->kind == OPERATION_RECEIVE ? arrival_shown(operation->arrival)
                                                  : operation->collective.shown;
}

bool operation_is_trivial(const struct operation *operation)
{
    return !operation->is_active || (operation->data.type && !operation->is_followed);
}

static void finish_receive(struct operation *operation, struct ending ending)
{
    int was_cancelled = false;
    if (operation->is_cancelled && ending.status)
        PMPI_Test_cancelled(ending.status, &was_cancelled);
    double sent_at = 0;
    if (was_cancelled || !ending.status || ending.has_failed)
        arrival_abandon(operation->arrival, !was_cancelled);
    else
        sent_at = arrival_complete(operation->arrival, ending.status, ending.waited);
    if (ending.wait)
        passage_end(&operation->passage, operation->site, data_bytes(&operation->data), sent_at,
                    ending.wait);
    operation->passage.posted_at = 0;
    operation->arrival = NULL;
}

void operation_finish(struct operation *operation, struct ending ending)
{
    if (!operation->is_followed)
        return;
    operation->is_followed = false;
    hold_end(&operation->holds[0], ending.site);
    hold_end(&operation->holds[1], ending.site);
    ending.waited &= !operation->is_cancelled && !ending.has_failed;
    if (operation->kind == OPERATION_RECEIVE) {
        finish_receive(operation, ending);
    } else if (operation->kind == OPERATION_SEND) {
        if (ending.has_failed)
            message_withdraw(operation->comm, &operation->departure);
        message_sent(&operation->departure, operation->site, ending.waited);
    } else {
        collective_end(&operation->collective, operation->site, ending.waited);
    }
}

void operation_free(struct operation *operation)
{
    if (operation->data.type)
        type_release(operation->data.type);
    if (operation->comm)
        comm_release(operation->comm);
    POOL_GIVE(spares, operation);
}

static void tie(struct operation *operation, const MPI_Request *request)
{
    struct handle *handle = handle_add(HANDLE_REQUEST, HANDLE_WORD(*request), operation->site);
    struct operation *oldest = handle->object ? handle->object : operation;
    operation->next = oldest;
    operation->previous = handle->object ? oldest->previous : operation;
    operation->previous->next = operation;
    oldest->previous = operation;
    handle->object = oldest;
    operation->handle = handle;
    operation->address = request;
    operation->is_settled = false;
    handle->unsettled++;
}

static void untie(struct operation *operation)
{
    struct handle *handle = operation->handle;
    operation->previous->next = operation->next;
    operation->next->previous = operation->previous;
    if (handle->object == operation)
        handle->object = operation->next;
    handle->unsettled -= !operation->is_settled;
    if (!--handle->references)
        handle_remove(handle);
}

int operation_issue(struct call *call, struct operation *operation, int error)
{
    if (error || *call->request == MPI_REQUEST_NULL) {
        operation_finish(operation, (struct ending){.has_failed = true});
        operation_free(operation);
        return error;
    }
    tie(operation, call->request);
    hold_look(&operation->holds[0], call->site);
    hold_look(&operation->holds[1], call->site);
    return error;
}

void operation_move(struct operation *operation, const MPI_Request *request)
{
    untie(operation);
    tie(operation, request);
}

void operation_retire(struct operation *operation)
{
    untie(operation);
    operation_free(operation);
}

int handle_opaque_request(struct call *call)
{
    if (call->comm)
        report_gap("partitioned messages", "they are not modelled");
    int error = call_forward(call);
    return operation_issue(call, operation_new(call, OPERATION_OPAQUE, NULL), error);
}

static void report_leak(const struct handle *handle)
{
    const struct operation *operation = handle->object;
    for (int i = 0; i < handle->references; i++, operation = operation->next) {
        if (operation->is_active)
            report(FAULT_MPI_REQUEST_PENDING, operation->site, party_here(NULL),
                   "it is still active at MPI_Finalize");
        else if (operation->site->origin != ORIGIN_PYTHON)
            report(FAULT_MPI_LEAK, operation->site, party_here(NULL),
                   "the persistent request still exists at MPI_Finalize");
    }
}

void requests_report_leaks(void)
{
    handles_each(HANDLE_REQUEST, report_leak);
}
