// Small MPI programs, each wrong in one way, and each its own correct twin when `wrong` is false.
// A line that a finding must point to ends with the comment "here".
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

extern int rank, size;

void case_register(const char *name, void (*run)(bool wrong));

#define CASE(name)                                                                                 \
    static void name(bool wrong);                                                                  \
    static __attribute__((constructor)) void register_##name(void)                                 \
    {                                                                                              \
        case_register(#name, name);                                                                \
    }                                                                                              \
    static void name(__attribute__((unused)) bool wrong)

// The twins also show that the checker leaves results alone.
#define EXPECT(condition)                                                                          \
    if (!(condition))                                                                              \
    fprintf(stderr, "%s:%d: wrong result\n", __FILE__, __LINE__), MPI_Abort(WORLD, 70)
