// The machine is cleared only by what was measured of it.
#include "rules/run_blame.h"

#include <math.h>

// A job that is over sooner has too few samples, and too little time to lose.
static const double too_short = 0.5;

struct assessment {
    const struct run_case *run;
    struct clearance clearance;
};

static void leave_open(struct assessment *assessment, const char *what, const char *why)
{
    const struct run_case *run = assessment->run;
    gaps_add(run->arena, &run->report->not_checked, what, why);
    strings_add_new(run->arena, &assessment->clearance.unsettled,
                    text_format(run->arena, "not checked: %s", what));
}

static void assess_processors(struct assessment *assessment)
{
    const struct run_case *run = assessment->run;
    double worst = -1;
    vec_each (item, run->facts->ranks) {
        const struct cpu_use *use = (*item)->cpu;
        if (use && use->gaps.count)
            leave_open(assessment, use->gaps.items[0].what, use->gaps.items[0].why);
        else if (use && use->seconds > 0)
            worst = fmax(worst, (use->lost + use->stolen / fmax((double)use->cpus.count, 1)) /
                                    use->seconds);
    }
    if (worst >= 0 && !loss_matters(worst, INFINITY))
        strings_addf(run->arena, &assessment->clearance.cleared,
                     "no rank waited for a processor for more than %.0f%% of the run",
                     ceil(100 * worst));
}

static void assess_traces(struct assessment *assessment, run_ranks host, used_cards cards)
{
    const struct run_rank *sampler = run_cards_sampler(host);
    bool has_context = false, is_listed = false;
    vec_each (rank, host)
        for (size_t i = 0; (*rank)->gpu && i < (*rank)->gpu->processes.count; i++)
            has_context |= (*rank)->gpu->processes.items[i].cards.count > 0;
    for (size_t i = 0; has_context && i < cards.count && !is_listed; i++)
        is_listed = text_equal(cards.items[i].host, host.items[0]->host);
    if (has_context && !is_listed)
        leave_open(assessment, "the cards' clocks, throttling and neighbours",
                   !sampler                ? "the rank that sampled them was not heard from"
                   : sampler->cards->error ? sampler->cards->error
                                           : "NVML does not list the card that the job used");
    assessment->clearance.wants_benchmark |= has_context;
}

static void assess_cards(struct assessment *assessment, used_cards cards)
{
    const struct run_case *run = assessment->run;
    const struct used_card *slowest = NULL;
    bool is_alone = cards.count, is_steady = true;
    vec_each (used, cards) {
        const struct watched_card *card = used->card;
        const double seconds = fmax(used->watch->seconds, too_short);
        if (used->unsettled)
            leave_open(assessment, "other users of the job's cards", used->unsettled);
        vec_each (tenant, used->tenants)
            if (!tenant->trace && tenant->demand < 0.8 * seconds)
                strings_add_new(run->arena, &assessment->clearance.unsettled,
                                "the card was often idle, and only a trace could say why");
        is_alone &= !used->unsettled && !loss_is_noticed(used->foreign_busy / seconds);
        is_steady &= !loss_is_noticed((card->throttled + card->limited) / seconds);
        if (card->clock_mhz && (!slowest || card->clock_mhz < slowest->card->clock_mhz))
            slowest = used;
    }
    const char *which = cards.count == 1 ? run_cards_name(run, cards.items)
                                         : text_format(run->arena, "the %zu cards", cards.count);
    if (is_alone)
        strings_addf(run->arena, &assessment->clearance.cleared,
                     "nothing outside the job kept %s busy", which);
    if (slowest && is_steady)
        strings_addf(
            run->arena, &assessment->clearance.cleared,
            "no fault or setting held back %s: under load the %sclock averaged %lld of %lld MHz",
            which, cards.count > 1 ? "lowest " : "", (long long)slowest->card->clock_mhz,
            (long long)slowest->card->top_clock_mhz);
    assessment->clearance.wants_benchmark |= cards.count > 0;
}

struct clearance run_clearance_assess(const struct run_case *run, used_cards cards)
{
    struct assessment assessment = {run};
    const struct time_section *time = run->report->run->time;
    int64_t size = 0;
    vec_each (rank, run->facts->ranks)
        size = (*rank)->size > size ? (*rank)->size : size;
    if (!time || (int64_t)run->facts->ranks.count < size)
        vec_push(run->arena, &assessment.clearance.unsettled, "not every rank was heard from");
    if (!time)
        return assessment.clearance;
    if (time->merged->seconds < too_short) {
        vec_push(run->arena, &assessment.clearance.cleared,
                 "the run was too short for its speed to be judged");
        return assessment.clearance;
    }
    assess_processors(&assessment);
    const run_hosts hosts = run_case_hosts(run);
    vec_each (host, hosts)
        assess_traces(&assessment, *host, cards);
    assess_cards(&assessment, cards);
    return assessment.clearance;
}
