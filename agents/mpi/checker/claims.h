// Whether ranks agree on a collective. Each tells its neighbours how it calls one, and does not
// wait for their word: whichever of two comes later sees both claims before it enters the library.
#pragma once

#include "checker/buffers.h"
#include "checker/comms.h"

// What must be the same on every rank, besides the function, the root and the operation.
struct terms {
    struct signature signature;
    uint64_t rest;
    bool is_barrier;
    bool is_loose; // no MPI would make it wait for every rank
};

struct collective {
    struct comm *comm;
    struct board_transfer *shown;
    int64_t key; // names it on every rank; 0 unless it is traced
};

// Checks the calling thread's right to the communicator, and compares terms with the neighbours.
void collective_begin(struct call *call, struct comm *comm, const struct terms *terms,
                      struct collective *collective);
// For counts that differ by pair: compares the data between this rank and one other.
void collective_claim_share(const struct call *call, int rank, bool is_sent,
                            struct signature signature);
// Makes the real call, and ends the collective or hands it to the request. The data may be NULL.
int collective_forward(struct call *call, struct collective *collective, const struct data *sent,
                       const struct data *received);
// `waited`: a blocking call has seen it end.
void collective_end(struct collective *collective, const struct site *site, bool waited);

void claims_prepare(void);
