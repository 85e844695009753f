#include "timeline.h"

#include <string.h>

static uint64_t word_at(const struct timeline *line, uint64_t word)
{
    return word < line->end && word + TIMELINE_WORDS >= line->end
               ? line->words[word % TIMELINE_WORDS]
               : 0;
}

static void advance(struct timeline *line, uint64_t end)
{
    if (end >= line->end + TIMELINE_WORDS)
        memset(line->words, 0, sizeof line->words);
    else
        for (uint64_t word = line->end; word < end; word++)
            line->words[word % TIMELINE_WORDS] = 0;
    line->end = end > line->end ? end : line->end;
}

int64_t timeline_cover(struct timeline *line, uint64_t start, uint64_t end)
{
    int64_t ticks = 0;
    const uint64_t last = end >> TIMELINE_TICK_BITS;
    for (uint64_t tick = start >> TIMELINE_TICK_BITS; tick < last; tick = (tick | 63) + 1) {
        const uint64_t word = tick / 64;
        uint64_t bits = ~UINT64_C(0) << tick % 64;
        if (word == last / 64)
            bits &= ~(~UINT64_C(0) << last % 64);
        advance(line, word + 1);
        ticks += __builtin_popcountll(bits & ~word_at(line, word));
        if (word + TIMELINE_WORDS >= line->end)
            line->words[word % TIMELINE_WORDS] |= bits;
    }
    return ticks << TIMELINE_TICK_BITS;
}
