// How much time a set of intervals covers, in whatever order they come, and in fixed memory.
#pragma once

#include <stdint.h>

// A bit for each 1,024 ns of the last 8.6 s.
enum { TIMELINE_TICK_BITS = 10, TIMELINE_WORDS = 1 << 17 };

struct timeline {
    uint64_t end; // the word after the newest
    uint64_t words[TIMELINE_WORDS];
};

// Returns the nanoseconds that were not covered before. Rounding errors cancel over many calls.
int64_t timeline_cover(struct timeline *line, uint64_t start, uint64_t end);
