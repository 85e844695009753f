// Adds up the watchers' news into one record for each rank and process. Memory does not grow with
// time.
#pragma once

#include "facts/run_facts.h"
#include "launch/frames.h"

struct newsroom {
    struct arena *arena;
    struct run_facts *facts;
    const char *token;
    struct map by_sender, ranks_by_sender;
    struct arena *scratch; // for frames; renewed whenever no record is half read
    struct answers answers;
};

void newsroom_open(struct arena *arena, struct newsroom *room, const char *token,
                   struct run_facts *facts);
void newsroom_take(struct newsroom *room, const struct run_news *news);
// Consumes the whole lines of `frames`.
void newsroom_read(struct newsroom *room, text_buffer *frames);
