// The line of Python that is calling MPI. To the processor, every such call comes from mpi4py.
#pragma once

#include "checker/checker.h"

struct python_line {
    const char *file; // lasts, and has the same address each time
    int line;
};

// Takes Python's lock, so the checker's must not be held. False if the line cannot be had.
bool python_line_now(struct python_line *line);
