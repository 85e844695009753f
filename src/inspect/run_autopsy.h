// After a rank has ended: replays what its programs loaded on the model, to explain the failures
// that killed it or cost it a GPU or a fast network.
#pragma once

#include "inspect/run_journal.h"
#include "inspect/run_sense.h"

// Quick, and false for nearly every healthy rank.
bool autopsy_is_needed(struct arena *arena, const struct journal_reader *reader);

// NULL if no failed load matters.
struct loading *autopsy_perform(struct arena *arena, const struct journal_reader *reader,
                                const struct rank_start *start, double deadline);
