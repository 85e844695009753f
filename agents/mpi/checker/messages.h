// Pairs each message that arrives with the note that its sender wrote, by MPI's own rule: messages
// with one source, tag and communicator go to the matching receives in the order they were posted.
#pragma once

#include "checker/comms.h"
#include "checker/payload.h"

// NULL if the communicator's messages are not followed. The source and tag may be wildcards.
struct arrival *arrival_expect(const struct site *site, struct comm *comm, int source, int tag);
// These accept NULL. The last three end the arrival.
void arrival_describe(struct arrival *arrival, const struct site *site, const struct data *data);
struct board_transfer *arrival_shown(const struct arrival *arrival);
// Returns when a large message was sent, or 0.
double arrival_complete(struct arrival *arrival, const MPI_Status *status, bool waited);
// The same, but leaves the pairing to messages_catch_up.
void arrival_complete_for_now(struct arrival *arrival, const MPI_Status *status);
// `may_have_matched`: if so, the pairing on its communicator is lost.
void arrival_abandon(struct arrival *arrival, bool may_have_matched);

void messages_prepare(void);
void messages_catch_up(void);
// Checks pending receives against the messages that they will match, for when MPI gives up on one.
void messages_audit(void);
void messages_report_lost(void);
