// Who waits for whom among stalled ranks. Every doubt is settled in favour of the job going on.
#pragma once

#include "facts/run_facts.h"

// Why one rank can never go on.
struct blockage {
    const struct mpi_thread *thread; // NULL if it can
    const struct mpi_transfer *transfer;
    int64_t culprit; // a rank that it waits for, or BOARD_NOBODY if the members are out of step
};

// One for each of a job's ranks.
struct blockage *mpi_waits_solve(struct arena *arena, run_processes ranks);

// The processes, of any job, that can never go on.
run_processes mpi_waits_find_stuck(struct arena *arena, run_processes processes);

// What `sender` has sent to `receiver` and is not known to have been received.
typedef VEC(struct mpi_transfer) mpi_transfers;
mpi_transfers mpi_waits_unreceived(struct arena *arena, const struct run_process *sender,
                                   const struct run_process *receiver);
