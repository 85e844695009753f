// Times a process's MPI calls from outside, by looking at its board now and then. The calls
// themselves read no clock.
#pragma once

#include "facts/mpi_timing.h"

struct stopwatch {
    double looked_at, due;
    unsigned short jitter[3];
    VEC(double) seconds; // by site
};

// Looks if that is due, and returns when it next will be.
double stopwatch_attend(struct arena *arena, struct stopwatch *watch, const struct board *board,
                        double now);
// NULL before MPI_Init.
struct mpi_timing *stopwatch_read(struct arena *arena, const struct stopwatch *watch,
                                  const struct board *board, double now);
