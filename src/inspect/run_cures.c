#include "inspect/run_cures.h"

struct run_cures run_cures_spell(struct arena *arena, const struct job_request *request,
                                 const struct run_facts *facts)
{
    struct launch_line line;
    if (line_read(arena, request->files, request->environment, request->command, request->marks,
                  &line))
        return (struct run_cures){0};
    struct wish unbind = {WISH_UNBIND}, deal = {WISH_OWN_CARDS}, unblock = {WISH_VARIABLES};
    vec_each (item, facts->ranks) {
        const struct run_rank *rank = *item;
        if (rank->cpu && rank->cpu->most_threads > unbind.number)
            unbind.number = rank->cpu->most_threads;
        const int64_t cards = rank->cards ? (int64_t)rank->cards->cards.count : 0;
        if (cards && (!deal.number || cards < deal.number))
            deal.number = cards;
    }
    vec_each (segment, line.segments)
        wish_add_edit(arena, &unblock, segment - line.segments.items,
                      (struct edit){EDIT_SET, "CUDA_LAUNCH_BLOCKING", "0"});
    const struct job_fixer fixer = {&(struct probe){arena, &line}, .reveals = request->reveals};
    return (struct run_cures){job_fix_suggest(&fixer, facts->survey, unbind),
                              deal.number > 1 ? job_fix_suggest(&fixer, facts->survey, deal) : NULL,
                              job_fix_suggest(&fixer, facts->survey, unblock)};
}
