// The one verdict of a run: whose fault it is that the job failed or was slow.
#pragma once

#include "rules/run_cards.h"

// What was measured of the hosts, beyond the findings.
struct clearance {
    strings cleared;      // one measurement each
    strings unsettled;    // what could hide a cause
    const char *caveat;   // much of the run went to something that is never measured
    bool wants_benchmark; // cards were used
    bool has_benchmark, benchmark_is_clear;
};

struct clearance run_clearance_assess(const struct run_case *run, used_cards cards);
void run_communication_assess(const struct run_case *run, struct clearance *clearance);

// Whose fault a finding with this code is, unless its rule knows better.
enum blame run_blame_of_code(const char *code);
// The findings must be in their final order.
void run_blame_judge(const struct run_case *run, const struct clearance *clearance);
