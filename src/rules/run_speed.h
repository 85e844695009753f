// The rules on why a job was slow, as far as its surroundings are the cause, and what they share.
#pragma once

#include "rules/run_findings.h"

// One kind of loss, as it is gathered from rank to rank.
struct loss_draft {
    struct loss loss;
    strings evidence; // of the ranks that lost most, the worst first
};

// Whether a share of the run is large enough for its rank to be named in a finding.
bool loss_is_noticed(double share);
void loss_draft_add(const struct run_case *run, struct loss_draft *draft,
                    const struct run_rank *rank, double share, const char *format, ...)
    PRINTF_LIKE(5);
// NULL unless the worst loss matters.
struct finding *loss_draft_report(const struct run_case *run, const struct loss_draft *draft,
                                  enum code code, enum blame blame, const char *headline,
                                  const char *cure);

// The ranks of each host.
typedef VEC(run_ranks) run_hosts;
run_hosts run_case_hosts(const struct run_case *run);
// The same, with the hosts that are containers on one machine taken together.
run_hosts run_case_machines(const struct run_case *run);
// The rank's first process that has used MPI, or NULL.
const struct run_process *run_case_process_of(const struct run_case *run,
                                              const struct run_rank *rank);

// The seconds that the hypervisor took from a busy thread of the rank.
double run_cpu_stolen(const struct cpu_use *use);
void run_cpu_judge(const struct run_case *run);
