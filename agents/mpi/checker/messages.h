// Pairs each message that arrives with the note that its sender wrote, by MPI's own rule: messages
// with one source, tag and communicator go to the matching receives in the order they were posted.
#pragma once

#include "checker/comms.h"
#include "checker/payload.h"

struct departure {
    struct board_transfer *shown;
    uint64_t checksum;
    int64_t traced_step; // 0 unless it is traced, and may wait for its receive
    int peer;
};

// `rank` is the communicator's, and not MPI_PROC_NULL.
struct departure message_send(const struct site *site, struct comm *comm, const struct data *data,
                              int rank, int tag, int mode);
void message_sent(struct departure *departure, const struct site *site, bool waited);
// For a message that may not come after all, or one that goes without a note.
void message_withdraw(struct comm *comm, const struct departure *departure);
void messages_forget(const struct comm *comm, int peer);

// NULL if the communicator's messages are not followed. The source and tag may be wildcards.
struct arrival *arrival_expect(const struct site *site, struct comm *comm, int source, int tag);
// These accept NULL. The last two end the arrival.
void arrival_describe(struct arrival *arrival, const struct site *site, const struct data *data);
struct board_transfer *arrival_shown(const struct arrival *arrival);
void arrival_complete(struct arrival *arrival, const MPI_Status *status, bool waited);
// `may_have_matched`: if so, the pairing on its communicator is lost.
void arrival_abandon(struct arrival *arrival, bool may_have_matched);

void messages_prepare(void);
// Checks pending receives against the messages that they will match, for when MPI gives up on one.
void messages_audit(void);
void messages_report_lost(void);
