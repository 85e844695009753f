// What the rules of `run` share: the report being written, and how ranks and places go into it.
#pragma once

#include "facts/run_facts.h"
#include "report/report.h"

struct run_case {
    struct arena *arena;
    const struct run_facts *facts;
    struct report *report;
    double seconds; // of the rank that lasted longest
};

// The summary ends with the ranks, and the hosts if the job has several. NULLs are left out.
struct finding *run_case_add(const struct run_case *run, enum code code, enum severity severity,
                             const char *headline, run_processes involved, const char *cure);
// Time that some ranks lost.
struct loss {
    enum code code;
    enum blame blame;
    const char *headline;
    double share, seconds; // of the run time of those that lost most
    numbers ranks;
    strings hosts;
};

// Nobody is told of a loss that is a small part of the run, or too short to be noticed.
bool loss_matters(double share, double seconds);
// A warning, whose summary ends with the share and the ranks. NULL unless the loss matters.
struct finding *run_case_add_loss(const struct run_case *run, struct loss loss, const char *cure);
// Puts a whole command before the finding's advice. Does nothing if either is NULL.
void run_case_offer(const struct run_case *run, struct finding *finding, const struct fix *cure);

// Does nothing for an unknown place, or one that the finding already has under that label.
void run_case_locate(const struct run_case *run, struct finding *finding, place_id place,
                     const char *label);

// "solver.c:41", or a module and an offset.
const char *run_case_where(const struct run_case *run, place_id place);
// "rank 3" or "ranks 0-2". Sorts the list.
const char *ranks_phrase(struct arena *arena, numbers *ranks);
// The place of the first process with that rank or a later one.
size_t run_case_seek(const struct run_case *run, int64_t rank);
// NULL if that rank of the process's job was not heard.
struct run_process *run_case_peer(const struct run_case *run, const struct run_process *process,
                                  int64_t rank);

// An event and the process that it was seen in.
struct sighted_event {
    struct run_process *process;
    struct mpi_event event;
};
typedef VEC(struct sighted_event) sighted_events;

// Adds what was not checked. Returns whether every rank that uses MPI was, to its end.
bool run_coverage_judge(const struct run_case *run);

// One topic each.
void run_absence_judge(const struct run_case *run);
void mpi_variables_judge(const struct run_case *run, sighted_events *events);
void mpi_events_judge(const struct run_case *run, sighted_events events);
void mpi_deadlock_judge(const struct run_case *run);
void mpi_positions_tell(const struct run_case *run);
void mpi_buffering_judge(const struct run_case *run, run_processes ranks);
// After the rules on processors and cards, whose findings may be the cause.
void mpi_slow_rank_judge(const struct run_case *run, run_processes ranks);
void mpi_overlap_judge(const struct run_case *run, run_processes ranks);
void run_messages_list(const struct run_case *run, run_processes ranks);
