#include "rules/run_traces.h"

#include "base/ranges.h"

#include <math.h>

double tracer_cost(double submissions, double waits)
{
    return submissions * 1.7e-6 + waits * 0.7e-6;
}

static bool is_crowded(const struct report *report, const struct run_rank *rank)
{
    vec_each (finding, report->findings)
        if (text_matches(finding->code, "gpu-shared cpu-*") &&
            numbers_contain(finding->ranks, rank->rank))
            return true;
    return false;
}

static void add_process(const struct run_case *run, traced_processes *all,
                        const struct run_rank *rank, const struct gpu_trace *trace)
{
    gaps *not_checked = &run->report->not_checked;
    if (trace->untraced)
        gaps_add(run->arena, not_checked, "kernels, copies and launches", trace->untraced);
    if (trace->lost_records)
        gaps_add(run->arena, not_checked, "some kernels and copies", "CUPTI dropped their records");
    if (trace->starved_launches > 1000 && !trace->launching_seconds && !trace->is_launch_blocking)
        gaps_add(run->arena, not_checked, "the cost of launches", "CUPTI did not report the calls");
    if (trace->untraced || trace->lost_records || rank->seconds <= 0)
        return;
    const double added = tracer_cost((double)trace->submissions, (double)trace->waits);
    // What the tracer adds while the card is busy does not lengthen the run.
    const double seconds =
        fmax(rank->seconds - added, fmax(trace->busy_seconds, rank->seconds / 2));
    struct traced *process = vec_add(run->arena, all, *rank, trace, is_crowded(run->report, rank));
    process->rank.rank = trace->rank;
    process->rank.seconds = seconds;
}

void run_traces_judge(const struct run_case *run)
{
    traced_processes all = {0};
    vec_each (rank, run->facts->ranks) {
        if (!(*rank)->gpu)
            continue;
        vec_each (gap, (*rank)->gpu->gaps)
            gaps_add(run->arena, &run->report->not_checked, gap->what, gap->why);
        vec_each (trace, (*rank)->gpu->processes)
            add_process(run, &all, *rank, trace);
    }
    run_builds_judge(run, all);
    run_copies_judge(run, all);
    run_launches_judge(run, all);
}

static bool is_located(const struct finding *finding, const struct traced_site *site)
{
    vec_each (location, finding->locations)
        if (location->line == site->line && text_equal(location->file, site->file))
            return true;
    return false;
}

void traced_locate(const struct run_case *run, struct finding *finding, traced_processes all,
                   bool is_wait)
{
    enum { MOST_LOCATIONS = 3 };
    const double least_share = 0.05;
    if (!finding)
        return;
    vec_each (process, all) {
        if (!numbers_contain(finding->ranks, process->rank.rank))
            continue;
        vec_each (site, process->trace->sites)
            if (site->is_wait == is_wait && site->file && !is_located(finding, site) &&
                site->seconds >= least_share * process->rank.seconds &&
                finding->locations.count < MOST_LOCATIONS)
                vec_add(run->arena, &finding->locations, site->file, site->function, site->line,
                        is_wait ? "waits" : "launches");
    }
}
