// Adds up the watchers' news into one record for each process. Memory does not grow with time.
#pragma once

#include "facts/run_facts.h"
#include "launch/frames.h"

struct newsroom {
    struct arena *arena;
    run_processes *processes;
    const char *token;
    struct map by_sender;
    struct arena *scratch; // for frames; renewed whenever no record is half read
    struct answers answers;
};

void newsroom_open(struct arena *arena, struct newsroom *room, const char *token,
                   run_processes *processes);
// Consumes the whole lines of `frames`.
void newsroom_read(struct newsroom *room, text_buffer *frames);
