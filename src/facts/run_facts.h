// What was seen of a job under `run`: the input to its rules.
#pragma once

#include "base/map.h"
#include "facts/mpi_timing.h"
#include "facts/run_rank.h"
#include "facts/survey.h"

// Most of these are the board's records of the same names, in a form that can travel.
struct mpi_event {
    int64_t fault, other_rank, count;
    place_id place, other_place;
    const char *call, *detail;
};

struct mpi_module {
    int64_t id;
    const char *path, *build_id;
    bool is_script;
};

struct mpi_run {
    int64_t offset, bytes, value_class, value_size;
    const char *type;
};

// What the debug information says is at one offset of a buffer.
struct variable_part {
    const struct mpi_run *run;
    int64_t offset, size;
    enum value_class value_class;
    const char *type; // NULL for padding
    bool is_split, has_either_sign, is_member;
};

// One that holds the start of a buffer.
struct variable {
    const char *name;
    int64_t room; // from the start of the buffer to its own end
    VEC(struct variable_part) parts;
};
typedef VEC(struct variable) variables;

struct mpi_buffer {
    place_id place, owner;
    int64_t offset, span;
    bool is_global, is_capacity;
    const char *call;
    VEC(struct mpi_run) runs;
    variables variables; // filled in after the run
};

struct mpi_message {
    bool is_arrival;
    int64_t peer, tag, step, count, bytes;
    place_id place;
    const char *type, *values, *checksum;
};

struct mpi_transfer {
    int64_t kind, peer, tag, waiter, comm, bytes, order;
    bool is_done;
    place_id place;
};

struct mpi_thread {
    int64_t number, wait; // the number is what a transfer's `waiter` holds
    bool is_in_call;      // if not, the call is its last
    place_id place;
    const char *call;
};

struct mpi_counter {
    int64_t id, size, value;
};

struct mpi_peer {
    int64_t rank, sent_comm, sent_step, sent_tag, received_step;
    place_id sent_place;
};

// Where a rank is. The lists after `threads` are filled only if it is stalled.
struct mpi_state {
    // It has long been in modelled calls that wait, and has no thread that could make another.
    bool is_stalled;
    VEC(struct mpi_thread) threads;
    VEC(struct mpi_transfer) transfers;
    VEC(struct mpi_counter) counters;
    VEC(struct mpi_peer) peers;
};

struct mpi_crash {
    int64_t signal, address;
    place_id place;
    bool is_in_call;
};

// What is new about one process. Its lists add to those of earlier news, except `events`.
struct run_news {
    const char *sender, *host;
    struct run_rank *senses; // if set, the news is about the rank, and holds nothing else
    // From here to `library`, each value replaces the last.
    int64_t rank, size; // the size is 0 if neither the launcher nor MPI has said
    bool has_checker, is_gone, has_many_callers, has_exited, has_aborted;
    int64_t job, phase, calls, exit_status;
    const char *library;
    struct mpi_state *state;
    struct mpi_timing *timing; // replaces the last
    struct mpi_crash *crash;
    VEC(struct mpi_event) events;
    gaps gaps;
    VEC(struct mpi_module) modules;
    VEC(struct mpi_buffer) buffers;
    VEC(struct mpi_message) messages;
    numbers links;    // struct board_link, field by field
    numbers pointers; // struct board_pointer, likewise
};

extern const struct record_type run_news_record, mpi_state_record;

// One process: the sum of its news.
struct run_process {
    struct run_news seen;
    int64_t states, beats; // how often it has sent a new state, and said that it is still stalled
    bool is_stuck;         // it was part of the deadlock for which the job was ended
};
typedef VEC(struct run_process *) run_processes;

struct source_place {
    const char *file, *function; // without debug information, the file is a module and an offset
    int64_t line;
    place_id id;
};

// The launcher could not start jobdoctor in front of some rank.
struct absence {
    const char *path, *complaint;
    strings hosts; // those that it named
};

enum run_end { RUN_ENDED, RUN_INTERRUPTED, RUN_DEADLOCKED, RUN_NEVER_MET, RUN_LACKED_AGENT };

// Each is NULL if the line has no way to say it.
struct run_cures {
    const struct fix *unbound, *own_cards, *unblocked;
};

struct run_facts {
    run_ranks ranks;
    run_processes processes;
    struct map places; // from a place_id in decimal to a struct source_place
    VEC(struct source_place) place_list;
    struct survey *benchmark; // of the cards, afterwards
    bool may_oversubscribe;   // the command says so
    struct survey *survey;    // the ranks' loading, as far as the run bears it out
    bool was_rechecked;       // the survey is from a launch of its own, after the job
    struct run_cures cures;
    struct absence *absence;
    enum run_end end;
    int64_t status, signal; // the job's, and the one that interrupted it
    gaps gaps;
};

// NULL for a place that has not been looked up.
const struct source_place *run_place(const struct run_facts *facts, place_id place);
void run_place_set(struct arena *arena, struct run_facts *facts, place_id place,
                   struct source_place source);

// The processes of one MPI job by rank, with NULL for those that have not been heard.
run_processes run_ranks_of(struct arena *arena, run_processes all, int64_t job);
// The jobs whose checkers were in touch with each other.
numbers run_jobs(struct arena *arena, run_processes all);
