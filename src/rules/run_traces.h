// The rules on what the job asked of its cards, and what they share. They come after the rules on
// its surroundings.
#pragma once

#include "rules/run_speed.h"

struct traced {
    struct run_rank rank; // with the process's own number, and the time less what the tracer added
    const struct gpu_trace *trace;
    bool is_crowded; // its card or its processors have been found shared or held back
};
typedef VEC(struct traced) traced_processes;

// What the tracer is taken to add to so many launches or copies, and waits.
double tracer_cost(double submissions, double waits);

void run_traces_judge(const struct run_case *run);

// Adds to a finding the places where the host spent most time in launches, or in waits.
void traced_locate(const struct run_case *run, struct finding *finding, traced_processes all,
                   bool is_wait);

// One topic each.
void run_copies_judge(const struct run_case *run, traced_processes all);
void run_launches_judge(const struct run_case *run, traced_processes all);
void run_builds_judge(const struct run_case *run, traced_processes all);
