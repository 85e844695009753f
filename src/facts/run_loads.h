// What a rank loaded, and failed to load, while it ran.
#pragma once

#include "facts/survey.h"

struct run_loads {
    bool has_mpi;     // one of its processes loaded an MPI library
    bool has_cuda;    // or a part of CUDA, or tried to; not as MPI's own probe for it
    bool is_watched;  // the audit library was heard from in the rank's last program
    bool has_started; // and the loader has linked that program
    bool has_exited;  // by its own call, with `status`; otherwise how it ended is not known
    int64_t status;
    double loading_seconds; // in stretches during which it kept opening libraries
    bool names_link_error;  // it ended with an interpreter's complaint about native code
    bool is_examining;      // more is to come

    struct sighting *sighting; // what `check` would have said of its command
    struct loading *observed;  // the loads that failed and matter, as the model explains them
    gaps gaps;
};

extern const struct record_type run_loads_record;
