// Time that the job lost to other users of its cards, and to their clocks.
#include "rules/run_cards.h"

#include "rules/gpu_table.h"

#include <math.h>

struct cards_case {
    const struct run_case *run;
    struct loss_draft neighbours, ranks, hot, braked, limited;
    bool has_spare_card;
};

static const char *name_strangers(struct arena *arena, const struct used_card *used)
{
    strings names = {0};
    vec_each (user, used->strangers) {
        const struct gpu_neighbour unseen = {(*user)->who.pid};
        if ((*user)->busy_beside > 0)
            vec_push(arena, &names,
                     gpu_name_neighbour(arena, used->has_own_ids ? &(*user)->who : &unseen));
    }
    return strings_phrase(arena, names, 2);
}

// A job that hardly needs its card loses little to a neighbour, however busy that is.
static void judge_neighbours(struct cards_case *cards, const struct used_card *used)
{
    const struct run_case *run = cards->run;
    const double taken = fmin(1, used->foreign_busy / used->card->shared);
    vec_each (tenant, used->tenants) {
        // NVML counts only the time that a process got, and not how long it waited.
        const double demand =
            tenant->trace ? tenant->demand : tenant->demand / fmax(1 - taken, 0.1);
        loss_draft_add(run, &cards->neighbours, tenant->rank,
                       fmin(used->foreign_busy, demand * taken) / tenant->rank->seconds,
                       "%s had card %lld for %.0f%% of the %.1f s that the job was on it",
                       name_strangers(run->arena, used), (long long)used->card->number, 100 * taken,
                       used->card->shared);
    }
}

// Ranks that take turns at a card lose nothing. They do when they want more time than it has.
static void judge_ranks(struct cards_case *cards, const struct used_card *used)
{
    const struct watched_card *card = used->card;
    double demand = 0, count = 0;
    bool is_traced = true;
    vec_each (tenant, used->tenants) {
        const bool is_busy = loss_is_noticed(tenant->demand / tenant->rank->seconds);
        demand += is_busy ? tenant->demand : 0;
        count += is_busy;
        // Without ids, nothing says on which of its cards a process worked.
        is_traced &= tenant->trace && (used->has_own_ids || tenant->trace->cards.count == 1);
    }
    if (count < 2)
        return;
    const double excess =
        is_traced ? fmin(demand - card->busy - used->unsampled, used->own_busy * (count - 1))
                  : (card->contended - used->foreign_busy) * (count - 1);
    cards->has_spare_card |= used->has_idle_peer;
    vec_each (tenant, used->tenants)
        if (loss_is_noticed(tenant->demand / tenant->rank->seconds))
            loss_draft_add(
                cards->run, &cards->ranks, tenant->rank, excess / count / tenant->rank->seconds,
                "%.0f of the job's processes took turns on card %lld, which was busy for "
                "%.1f of %.1f s; the job sees %zu card%s there",
                count, (long long)card->number, card->busy, used->watch->seconds,
                used->cards_in_sight, text_plural(used->cards_in_sight));
}

static void judge_clock(struct cards_case *cards, const struct used_card *used)
{
    const struct watched_card *card = used->card;
    const char *clock = text_format(
        cards->run->arena, "under load the clock of card %lld averaged %lld of %lld MHz",
        (long long)card->number, (long long)card->clock_mhz, (long long)card->top_clock_mhz);
    vec_each (tenant, used->tenants) {
        const double part = fmin(1, tenant->demand / card->busy) / tenant->rank->seconds;
        loss_draft_add(cards->run,
                       card->throttles & (THROTTLE_WARM | THROTTLE_HOT) ? &cards->hot
                                                                        : &cards->braked,
                       tenant->rank, card->throttled * part, "%s, at up to %lld C", clock,
                       (long long)card->most_celsius);
        loss_draft_add(cards->run, &cards->limited, tenant->rank, card->limited * part,
                       "%s; its power limit is %lld W, and the default %lld W", clock,
                       (long long)card->limit_watts, (long long)card->default_limit_watts);
    }
}

void run_cards_judge(const struct run_case *run, used_cards list)
{
    struct cards_case cards = {run};
    vec_each (used, list) {
        if (used->card->busy > 0)
            judge_clock(&cards, used);
        if (used->unsettled || used->card->shared <= 0)
            continue;
        judge_neighbours(&cards, used);
        judge_ranks(&cards, used);
    }
    loss_draft_report(run, &cards.neighbours, CODE_GPU_SHARED, BLAME_MACHINE,
                      "another process takes the job's card",
                      "use another card, or wait for the other work to end");
    struct finding *sharing = loss_draft_report(
        run, &cards.ranks, CODE_GPU_SHARED, BLAME_LAUNCH, "ranks share a card",
        cards.has_spare_card
            ? "give each rank its own card: srun --gpu-bind=single:1, or a wrapper "
              "that sets CUDA_VISIBLE_DEVICES to the local rank"
            : "start one rank for each card, or run the ranks under MPS");
    if (cards.has_spare_card)
        run_case_offer(run, sharing, run->facts->cures.own_cards);
    loss_draft_report(run, &cards.hot, CODE_GPU_THROTTLED, BLAME_MACHINE,
                      "heat throttled the job's card",
                      "have the fans, the airflow and the card's heat sink checked");
    loss_draft_report(run, &cards.braked, CODE_GPU_THROTTLED, BLAME_MACHINE,
                      "a hardware slowdown or the power brake throttled the job's card",
                      "have the power supply and the card's power cables checked");
    loss_draft_report(run, &cards.limited, CODE_GPU_LIMITED, BLAME_MACHINE,
                      "a lowered clock or power limit held the job's card back",
                      "ask the administrators whether that is meant; `nvidia-smi -q -d "
                      "CLOCK,POWER` shows the settings");
}
