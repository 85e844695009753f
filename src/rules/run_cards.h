// The cards that a job under `run` used: what NVML saw of each, beside what the tracers saw.
#pragma once

#include "rules/run_speed.h"

// A rank with a process on the card.
struct card_tenant {
    const struct run_rank *rank;
    const struct gpu_trace *trace; // NULL if it was not traced
    double demand;                 // the seconds for which it worked on the card, or waited for it
};

struct used_card {
    const char *host;
    const struct card_watch *watch;
    const struct watched_card *card;
    VEC(struct card_tenant) tenants;
    VEC(const struct card_user *) strangers;
    bool has_own_ids;      // so that the strangers' names mean something
    const char *unsettled; // why its neighbours cannot be judged, or NULL
    double own_busy, foreign_busy;
    double unsampled;      // seconds that its tenants outlasted the samples by
    size_t cards_in_sight; // of the job, on that host
    bool has_idle_peer;
};
typedef VEC(struct used_card) used_cards;

// Each card that any of a host's ranks sampled, with its longest watch and nothing else filled in.
used_cards run_cards_sampled(struct arena *arena, run_ranks host);
used_cards run_cards_list(const struct run_case *run);
// "card 0", with its host if the job has several.
const char *run_cards_name(const struct run_case *run, const struct used_card *used);

void run_cards_judge(const struct run_case *run, used_cards list);
void run_unused_judge(const struct run_case *run);
