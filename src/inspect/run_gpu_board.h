// Turns a GPU tracer's board into facts.
#pragma once

#include "facts/gpu_board.h"
#include "facts/gpu_trace.h"

// Leaves the process id and the rank to the caller.
struct gpu_trace gpu_board_read(struct arena *arena, const struct gpu_board *board);
// The variables by which a launcher may have told the process its rank.
strings gpu_board_rank_variables(struct arena *arena, const struct gpu_board *board);
