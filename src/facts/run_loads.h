// What a rank loaded, and failed to load, while it ran.
#pragma once

#include "facts/loading.h"

struct run_loads {
    bool has_mpi;  // one of its processes loaded an MPI library
    bool has_cuda; // or a part of CUDA, or tried to
    gaps gaps;
};

extern const struct record_type run_loads_record;
