// What `run` asks of the agent that it puts in front of each rank. It travels as one word.
#pragma once

#include "base/text.h"
#include "facts/mpi_board.h"

// Which messages to list. Each of the first four may be BOARD_ANY.
struct message_filter {
    int64_t from, to, rank, tag;
    int64_t limit; // for each rank; 0 lists none
};

struct run_errand {
    const char *token;    // marks this run's frames, and names the front end's socket
    const char *launcher; // its name, if it is known
    int64_t coverage;
    bool may_use_errors; // frames on standard error would reach the front end
    const char *search_path;
    bool searches_directory;
    struct message_filter *filter;
    int64_t segment; // these three as in `check`'s errand
    const char *directory;
    strings launch_variables;
};

// How long a watcher may take, after its rank's end, to find out why.
enum { RUN_EXAMINATION_SECONDS = 15 };

const char *run_errand_encode(struct arena *arena, const struct run_errand *errand);
bool run_errand_decode(struct arena *arena, const char *word, struct run_errand *errand);
const char *run_errand_socket(struct arena *arena, const struct run_errand *errand);

// How the environment of each of the job's processes has an entry begin.
const char *run_errand_mark(struct arena *arena, const struct run_errand *errand);

// Reads "from=0,tag=5". Returns what is wrong with it, or NULL.
const char *message_filter_read(struct arena *arena, const char *text,
                                struct message_filter *filter);
