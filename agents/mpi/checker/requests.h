// Operations that outlast the call that began them, and the requests that stand for them.
#pragma once

#include "checker/claims.h"
#include "checker/departures.h"
#include "checker/messages.h"
#include "checker/overlap.h"

enum operation_kind { OPERATION_OPAQUE, OPERATION_SEND, OPERATION_RECEIVE, OPERATION_COLLECTIVE };

struct operation {
    enum operation_kind kind;
    const struct site *site;
    bool is_persistent, is_active, is_cancelled;
    bool is_followed; // its transfer and buffers are; not so once MPI has said that it is complete

    struct comm *comm;
    struct data data;
    int rank, tag, mode;
    struct departure departure;
    struct arrival *arrival;
    struct collective collective;

    // MPI gives one handle to all requests that are complete at birth, so these form a ring.
    struct operation *next, *previous;
    struct handle *handle;
    const MPI_Request *address;
    const struct call *user;
    bool is_settled; // checked early, because a call may have meant it or a twin
    struct hold holds[2];
    struct passage passage;
};

// `data` may be NULL.
struct operation *operation_new(const struct call *call, enum operation_kind kind,
                                const struct data *data);
struct operation *operation_for_collective(struct call *call, const struct collective *collective,
                                           const struct data *sent, const struct data *received);
// Before the real call. `keeps_buffer`: the program runs on while MPI has it.
void operation_start(struct operation *operation, bool keeps_buffer);
// NULL if no other rank's state can say when it ends.
struct board_transfer *operation_shown(const struct operation *operation);
// Whether it ends without any other rank's doing.
bool operation_is_trivial(const struct operation *operation);

struct ending {
    const struct site *site;  // NULL if the buffers may no longer be looked at
    const MPI_Status *status; // NULL if the outcome is not known
    bool waited, has_failed;
    struct overlap_wait *wait; // NULL unless it has this operation's passage
};

void operation_finish(struct operation *operation, struct ending ending);
void operation_free(struct operation *operation);

// After the real call: ties the operation to the request, or ends it. Passes `error` through.
int operation_issue(struct call *call, struct operation *operation, int error);
// For when MPI has given the request another handle.
void operation_move(struct operation *operation, const MPI_Request *request);
// Takes the operation from its request, and frees it.
void operation_retire(struct operation *operation);

void requests_report_leaks(void);
