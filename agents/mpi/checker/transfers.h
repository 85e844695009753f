// What the board shows of operations in progress, from which the agent can tell a deadlock.
#pragma once

#include "checker/sites.h"

struct board_transfer *transfer_begin(enum transfer_kind kind, const struct site *site,
                                      int64_t comm, int peer, int tag, int64_t order,
                                      int64_t bytes);
// Either accepts NULL.
void transfer_await(struct board_transfer *transfer, const struct call *call);
void transfer_end(struct board_transfer *transfer);

// A number that other ranks' transfers may be waiting to see grow.
struct board_comm *counter_begin(int64_t id, int size);
void counter_end(struct board_comm *counter);

// A rank beyond the board's room gets an entry that nobody reads.
struct board_peer *peer_shown(int rank);
