#include "rules/run_rules.h"

#include "rules/gpu_rules.h"
#include "rules/run_blame.h"
#include "rules/run_loading.h"
#include "rules/run_time.h"
#include "rules/run_traces.h"

#include <math.h>
#include <stdlib.h>

static int by_rank(const void *a, const void *b)
{
    const struct run_news *first = &(*(struct run_process *const *)a)->seen,
                          *second = &(*(struct run_process *const *)b)->seen;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

static int by_watched_rank(const void *a, const void *b)
{
    const int64_t first = (*(struct run_rank *const *)a)->rank,
                  second = (*(struct run_rank *const *)b)->rank;
    return (first > second) - (first < second);
}

static bool has_finding(const struct report *report, const char *codes)
{
    vec_each (finding, report->findings)
        if (finding->severity == SEVERITY_ERROR && text_among(finding->code, codes))
            return true;
    return false;
}

static void add_benchmark(const struct run_case *run, struct clearance *clearance)
{
    const struct report measured = gpu_judge(run->arena, run->facts->benchmark, NULL);
    run->report->gpu = measured.gpu;
    vec_append(run->arena, &run->report->findings, measured.findings);
    vec_append(run->arena, &run->report->not_checked, measured.not_checked);
    vec_each (host, measured.unchecked_hosts)
        strings_add_new(run->arena, &run->report->unchecked_hosts, *host);
    clearance->has_benchmark = true;
    clearance->benchmark_is_clear = measured.verdict == OUTCOME_OK;
    if (measured.verdict == OUTCOME_INCOMPLETE)
        vec_push(run->arena, &clearance->unsettled, "the benchmark could not judge the cards");
}

struct report run_rules_judge(struct arena *arena, const struct run_facts *facts)
{
    struct run_facts sorted = *facts;
    sorted.processes = vec_clone(arena, facts->processes);
    qsort(sorted.processes.items, sorted.processes.count, sizeof(void *), by_rank);
    sorted.ranks = vec_clone(arena, facts->ranks);
    qsort(sorted.ranks.items, sorted.ranks.count, sizeof(void *), by_watched_rank);
    // The status of a job that jobdoctor ended says nothing.
    struct run_section *section =
        ARENA_NEW(arena, struct run_section, facts->end >= RUN_DEADLOCKED ? 0 : facts->status);
    section->never_started = facts->end == RUN_NEVER_MET;
    struct report report = {.run = section};
    struct run_case run = {arena, &sorted, &report};
    vec_each (rank, sorted.ranks)
        run.seconds = fmax(run.seconds, (*rank)->seconds);
    struct map hosts = {0};
    vec_each (process, sorted.processes) {
        const struct run_news *seen = &(*process)->seen;
        if (map_mark(arena, &hosts, seen->host))
            vec_push(arena, &report.hosts, seen->host);
        section->ranks += seen->has_checker;
        section->calls += seen->calls;
        section->mpi = seen->library && *seen->library
                           ? text_replace(arena, seen->library, "\t", " ")
                           : section->mpi;
    }
    vec_each (rank, sorted.ranks)
        if (map_mark(arena, &hosts, (*rank)->host))
            vec_push(arena, &report.hosts, (*rank)->host);
    strings_sort(report.hosts);

    run_absence_judge(&run);
    const used_cards cards = run_cards_list(&run);
    // A job that was stuck has spent its time spinning, which says nothing of its speed.
    const bool has_pace = facts->end < RUN_DEADLOCKED;
    if (has_pace) {
        // The surroundings come first: the later rules ask whether they explain a symptom.
        run_cpu_judge(&run);
        run_cards_judge(&run, cards);
        run_unused_judge(&run);
        run_traces_judge(&run);
    }

    sighted_events events = {0};
    mpi_variables_judge(&run, &events);
    mpi_events_judge(&run, events);
    if (facts->end == RUN_DEADLOCKED)
        mpi_deadlock_judge(&run);
    if (facts->end == RUN_INTERRUPTED)
        mpi_positions_tell(&run);
    numbers jobs = run_jobs(arena, sorted.processes);
    vec_each (job, jobs) {
        run_processes ranks = run_ranks_of(arena, sorted.processes, *job);
        if (!has_finding(&report, "mpi-collective-mismatch mpi-concurrent-collective mpi-deadlock"))
            mpi_buffering_judge(&run, ranks);
        run_messages_list(&run, ranks);
        if (has_pace) {
            mpi_slow_rank_judge(&run, ranks);
            mpi_overlap_judge(&run, ranks);
        }
    }
    section->time = run_time_tabulate(&run, cards);
    bool is_whole = run_coverage_judge(&run);
    struct clearance clearance = run_clearance_assess(&run, cards);
    if (facts->benchmark)
        add_benchmark(&run, &clearance);
    run_loading_judge(&run);
    report.all_clear =
        !section->ranks
            ? "the job ended well"
            : text_format(arena, "no mistake in %lld MPI call%s on %lld rank%s",
                          (long long)section->calls, text_plural((size_t)section->calls),
                          (long long)section->ranks, text_plural((size_t)section->ranks));
    report_conclude(arena, &report, !is_whole || facts->end != RUN_ENDED || facts->status);
    run_blame_judge(&run, &clearance);
    return report;
}
