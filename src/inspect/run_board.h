// Turns what a checker has written on its board into news. The program could have scribbled on
// the board, so nothing read from it is trusted to be in range.
#pragma once

#include "facts/run_facts.h"
#include "inspect/run_stopwatch.h"

enum board_occasion { BOARD_ROUTINE, BOARD_ON_REQUEST, BOARD_AT_END };

struct board_reader {
    const struct board *board;
    size_t events, gaps, modules, buffers, messages, links, pointers; // how many have been sent
    int phase;
    uint64_t progress, told_progress;
    double changed_at, told_at, timing_due;
    bool is_stalled;
    struct stopwatch stopwatch;
};

// Adds to `news`. False if there is nothing worth sending.
bool board_read(struct arena *arena, struct board_reader *reader, enum board_occasion occasion,
                int pid, struct run_news *news);
