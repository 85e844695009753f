// Nonblocking messages that stood still while the ranks computed, and were then waited for.
#include "rules/run_findings.h"

#include <math.h>

struct standstill_sum {
    double seconds, doubtful_seconds;
    const struct board_standstill *longest;
};

static struct standstill_sum sum_of(const struct mpi_timing *timing)
{
    struct standstill_sum sum = {0};
    vec_each (standstill, timing->standstills) {
        sum.seconds += standstill->seconds;
        sum.doubtful_seconds += standstill->doubtful_seconds;
        if (standstill->waits > 0 && (!sum.longest || standstill->seconds > sum.longest->seconds))
            sum.longest = standstill;
    }
    return sum;
}

// Finishing one rank's waits sooner gains the job no more than its busiest rank spends in MPI.
static double most_gain(run_processes ranks)
{
    double gain = INFINITY;
    vec_each (rank, ranks)
        if (*rank && (*rank)->seen.timing)
            gain = fmin(gain, (*rank)->seen.timing->seconds);
    return gain;
}

static void describe(const struct run_case *run, struct finding *finding, int64_t rank,
                     const struct board_standstill *longest)
{
    const double waits = (double)longest->waits;
    strings_addf(run->arena, &finding->evidence,
                 "in %lld wait%s of rank %lld, %.1f MB had been posted by both sides for %.0f ms, "
                 "and had not moved",
                 (long long)longest->waits, text_plural((size_t)longest->waits), (long long)rank,
                 (double)longest->bytes / waits / 1e6, longest->computed_seconds / waits * 1e3);
    strings_addf(run->arena, &finding->evidence,
                 "%.1f s of those waits could have passed during the work", longest->seconds);
    run_case_locate(run, finding, longest->place, "the wait");
    run_case_locate(run, finding, longest->posted_place, "the receive");
}

void mpi_overlap_judge(const struct run_case *run, run_processes ranks)
{
    const double gain = most_gain(ranks);
    const struct board_standstill *worst = NULL;
    int64_t worst_rank = 0;
    struct loss loss = {CODE_MPI_NO_OVERLAP, BLAME_APPLICATION,
                        "nonblocking messages do not move until they are waited for"};
    bool is_in_doubt = false;
    vec_each (rank, ranks) {
        const struct mpi_timing *timing = *rank ? (*rank)->seen.timing : NULL;
        if (!timing || timing->span <= 0)
            continue;
        const struct standstill_sum sum = sum_of(timing);
        const double seconds = fmin(sum.seconds, gain),
                     at_most = fmin(sum.seconds + sum.doubtful_seconds, gain);
        is_in_doubt |= loss_matters(at_most / timing->span, at_most);
        if (!sum.longest || !loss_matters(seconds / timing->span, seconds))
            continue;
        vec_push(run->arena, &loss.ranks, (*rank)->seen.rank);
        vec_push(run->arena, &loss.hosts, (*rank)->seen.host);
        if (seconds > loss.seconds) {
            worst = sum.longest;
            worst_rank = (*rank)->seen.rank;
            loss.seconds = seconds;
            loss.share = seconds / timing->span;
        }
    }
    if (worst)
        describe(run,
                 run_case_add_loss(run, loss,
                                   "on both sides, call MPI_Testall on the requests about once a "
                                   "millisecond during the work"),
                 worst_rank, worst);
    else if (is_in_doubt)
        gaps_add(run->arena, &run->report->not_checked,
                 "whether large nonblocking messages moved before their waits",
                 "their arrival changed nothing in the buffer that could be seen");
}
