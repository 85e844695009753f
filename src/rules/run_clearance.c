// The machine is cleared only by what was measured of it.
#include "rules/run_blame.h"

#include <math.h>

// A job that is over sooner has too few samples, and too little time to lose.
static const double too_short = 0.5;
// From one rank's samples of a card to the next one's.
static const double longest_handover = 2;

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
    double worst = -1, most_io = 0;
    vec_each (item, run->facts->ranks) {
        const struct cpu_use *use = (*item)->cpu;
        if (use && use->gaps.count)
            leave_open(assessment, use->gaps.items[0].what, use->gaps.items[0].why);
        if (use && use->seconds > 0) {
            worst = fmax(worst, (use->lost + run_cpu_stolen(use)) / use->seconds);
            most_io = fmax(most_io, use->in_io);
        }
    }
    if (loss_matters(most_io / run->seconds, most_io))
        strings_addf(run->arena, &assessment->clearance.unsettled,
                     "a rank waited about %.1f s for I/O, and the speed of disks is not measured",
                     most_io);
    if (worst >= 0 && !loss_matters(worst, INFINITY))
        strings_addf(run->arena, &assessment->clearance.cleared,
                     "no rank waited for a processor for more than %.0f%% of the run",
                     ceil(100 * worst));
}

static const char *why_unsampled(run_ranks host)
{
    const char *why = "the rank that sampled them was not heard from";
    vec_each (rank, host) {
        if ((*rank)->cards && !(*rank)->cards->error)
            return "NVML does not list a card that the job used";
        why = (*rank)->cards ? (*rank)->cards->error : why;
    }
    return why;
}

static void assess_traces(struct assessment *assessment, run_ranks host)
{
    struct arena *arena = assessment->run->arena;
    const used_cards cards = run_cards_sampled(arena, host);
    strings sampled = {0};
    vec_each (each, cards)
        vec_push(arena, &sampled, each->card->uuid);
    vec_each (rank, host) {
        for (size_t i = 0; (*rank)->gpu && i < (*rank)->gpu->processes.count; i++) {
            const struct gpu_trace *trace = &(*rank)->gpu->processes.items[i];
            assessment->clearance.wants_benchmark |= trace->cards.count > 0;
            if (trace->lost_records)
                strings_add_new(arena, &assessment->clearance.unsettled,
                                "a trace was not judged, as CUPTI dropped some of its records");
            vec_each (uuid, trace->cards)
                if (!strings_contain(sampled, *uuid))
                    leave_open(assessment, "the cards' clocks, throttling and neighbours",
                               why_unsampled(host));
        }
    }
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
        const bool has_gap = used->unsampled > fmax(longest_handover, seconds / 4);
        if (has_gap)
            leave_open(assessment, "the cards during part of the run",
                       "the rank that sampled them did not last for all of it");
        vec_each (tenant, used->tenants)
            if (!tenant->trace && tenant->demand < 0.8 * seconds)
                strings_add_new(run->arena, &assessment->clearance.unsettled,
                                "the card was often idle, and only a trace could say why");
        is_alone &= !used->unsettled && !has_gap && !loss_is_noticed(used->foreign_busy / seconds);
        is_steady &= !has_gap && !loss_is_noticed((card->throttled + card->limited) / seconds);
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
        assess_traces(&assessment, *host);
    assess_cards(&assessment, cards);
    run_communication_assess(run, &assessment.clearance);
    return assessment.clearance;
}
