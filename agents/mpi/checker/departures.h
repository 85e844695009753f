// The sending side of a message: a note goes to the receiver's checker, which holds it against what
// arrives.
#pragma once

#include "checker/comms.h"
#include "checker/payload.h"

struct departure {
    struct board_transfer *shown;
    uint64_t checksum;
    int64_t step;
    int peer;
    bool is_traced; // and may have to wait for its receive
};

// `rank` is the communicator's, and not MPI_PROC_NULL.
struct departure message_begin(const struct site *site, const struct comm *comm,
                               const struct data *data, int rank, int tag);
// Notes must go out in the order of their messages.
void message_announce(struct departure *departure, const struct site *site, const struct data *data,
                      int mode);
void message_sent(struct departure *departure, const struct site *site, bool waited);

// For a message that may not come after all, or one that goes without a note.
void message_withdraw(struct comm *comm, const struct departure *departure);
void messages_forget(const struct comm *comm, int peer);
