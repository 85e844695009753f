// How long one process was inside MPI. It covers the run so far, and replaces what was sent before.
#pragma once

#include "facts/mpi_board.h"
#include "facts/record.h"

struct mpi_site_time {
    place_id place; // looked up only if time was spent there
    const char *call;
    int64_t calls;
    double seconds; // threads that are in MPI at once share the time, so the sites add up
};

struct mpi_timing {
    double seconds;       // sampled: wall time within the span in which any thread was in a call
    double span;          // from the end of MPI_Init to the start of MPI_Finalize, or to now
    double setup_seconds; // inside those two, which are not among the sites
    VEC(struct mpi_site_time) sites;
    VEC(struct board_standstill) standstills;
    bool has_sent, has_received; // a message of its own, not a collective's
};

extern const struct record_type mpi_timing_record;
