// The watcher's side of a rank's journal. Memory does not grow with the number of processes.
#pragma once

#include "base/map.h"
#include "facts/load_history.h"
#include "facts/load_journal.h"
#include "facts/run_loads.h"

struct watched_program {
    struct arena *arena;
    struct load_history history;
    int pid, status;
    bool has_exited, is_doomed, is_replaced, is_unwatched;
    bool may_fall_back; // it failed to load something for a GPU or a fast network
};

struct journal_reader {
    struct arena *arena;
    struct journal *journal;
    int rank_pid;
    uint64_t position, stuck_at;
    double attempted_at;                    // the last dlopen, or the start
    VEC(struct watched_program *) programs; // the recent and the suspect ones, oldest first
    struct map arrived;   // the stems of the GPU and network libraries that did load
    bool is_rank_waiting; // it is about to fail, once that has been examined
    struct run_loads loads;
};

// Makes the journal, which lasts while any process has it. Returns the value for JOURNAL_VARIABLE,
// or NULL.
const char *journal_create(struct arena *arena, int rank_pid, struct journal_reader *reader);
// Returns whether there was anything new.
bool journal_read(struct journal_reader *reader, bool is_final);
// Where no loader is heard, the model has to say whether the rank has MPI and CUDA.
void journal_assume(struct journal_reader *reader, const struct loading *predicted);
// What is left of the rank's standard error, from that position on.
const char *journal_words(struct arena *arena, const struct journal_reader *reader, int64_t from);

enum hardware { HARDWARE_NONE, HARDWARE_GPU, HARDWARE_NETWORK };

// What the rank has had to do without, if the attempt failed and nothing has made up for it.
enum hardware journal_hardware_lost(struct arena *arena, const struct journal_reader *reader,
                                    const struct load_attempt *attempt);
// All that the rank has printed since its last dlopen, or nothing if that was much.
const char *journal_output(struct arena *arena, const struct journal_reader *reader);
