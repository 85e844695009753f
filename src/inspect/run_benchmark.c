#include "inspect/run_benchmark.h"

#include "inspect/gpu_survey.h"
#include "launch/line.h"
#include "system/host.h"

// The driver writes a card's UUID as plain hexadecimal.
static void add_card(struct arena *arena, struct map *seen, strings *cards, const char *uuid)
{
    const char *digits = strchr(uuid, '-');
    if (digits && map_mark(arena, seen, uuid))
        vec_push(arena, cards, text_replace(arena, digits, "-", ""));
}

static strings list_used_cards(struct arena *arena, const struct run_facts *facts)
{
    strings cards = {0};
    struct map seen = {0};
    vec_each (item, facts->ranks) {
        const struct run_rank *rank = *item;
        for (size_t i = 0; rank->gpu && i < rank->gpu->processes.count; i++)
            vec_each (uuid, rank->gpu->processes.items[i].cards)
                add_card(arena, &seen, &cards, *uuid);
        for (size_t i = 0; rank->cards && i < rank->cards->cards.count; i++)
            vec_each (user, rank->cards->cards.items[i].users)
                if (user->is_own)
                    add_card(arena, &seen, &cards, rank->cards->cards.items[i].uuid);
    }
    return cards;
}

static bool ran_elsewhere(struct arena *arena, const struct run_facts *facts)
{
    const char *here = host_name(arena);
    vec_each (rank, facts->ranks)
        if (!text_equal((*rank)->host, here))
            return true;
    return false;
}

static const char *measure(struct arena *arena, const struct run_request *request,
                           struct run_facts *facts)
{
    // The list travels in one word of each agent's command line.
    enum { MOST_LISTED_CARDS = 512 };
    struct gpu_request gpus = {
        {.measures = true, .patience = request->timeout, .cards = list_used_cards(arena, facts)},
        .marks = request->marks};
    if (facts->end == RUN_INTERRUPTED)
        return "the job was interrupted";
    if (!gpus.plan.cards.count)
        return "the job used no card";
    if (gpus.plan.cards.count > MOST_LISTED_CARDS)
        gpus.plan.cards.count = 0;
    if (ran_elsewhere(arena, facts)) {
        struct launch_line line;
        if (!line_read(arena, files_live(arena), host_environment(), request->command,
                       request->marks, &line) &&
            line_needs_allocation(&line))
            return "the job's allocation has ended; use salloc or a batch script";
        gpus.launch = vec_clone(arena, request->command.assignments);
        vec_append(arena, &gpus.launch, request->command.words);
    }
    struct survey *survey = arena_alloc(arena, sizeof *survey);
    const char *refusal = gpu_survey(arena, &gpus, survey);
    facts->benchmark = refusal ? NULL : survey;
    return refusal;
}

void run_benchmark(struct arena *arena, const struct run_request *request, struct run_facts *facts)
{
    const char *obstacle = measure(arena, request, facts);
    if (obstacle)
        gaps_add(arena, &facts->gaps, "the cards' own speed", obstacle);
}
