#include "rules/run_speed.h"

enum { MOST_EVIDENCE = 3 };

bool loss_is_noticed(double share)
{
    return share >= 0.1;
}

void loss_draft_add(const struct run_case *run, struct loss_draft *draft,
                    const struct run_rank *rank, double share, const char *format, ...)
{
    struct arena *arena = run->arena;
    struct loss *loss = &draft->loss;
    const double seconds = share * rank->seconds;
    // All that a rank which ends early has lost may be a small part of the run.
    if (rank->seconds < run->seconds / 2)
        share = seconds / run->seconds;
    if (!loss_is_noticed(share))
        return;
    vec_push(arena, &loss->ranks, rank->rank);
    vec_push(arena, &loss->hosts, rank->host);
    const bool is_worst = seconds > loss->seconds;
    if (is_worst) {
        loss->share = share;
        loss->seconds = seconds;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *line = text_vformat(arena, format, arguments);
    va_end(arguments);
    if (run->report->hosts.count > 1)
        line = text_format(arena, "%s: %s", rank->host, line);
    if (!strings_contain(draft->evidence, line))
        vec_insert(arena, &draft->evidence, is_worst ? 0 : draft->evidence.count, line);
    if (draft->evidence.count > MOST_EVIDENCE)
        draft->evidence.count = MOST_EVIDENCE;
}

struct finding *loss_draft_report(const struct run_case *run, const struct loss_draft *draft,
                                  enum code code, enum blame blame, const char *headline,
                                  const char *cure)
{
    struct loss loss = draft->loss;
    loss.code = code;
    loss.blame = blame;
    loss.headline = headline;
    struct finding *finding = run_case_add_loss(run, loss, cure);
    if (finding)
        finding->evidence = draft->evidence;
    return finding;
}

static run_hosts group(const struct run_case *run, bool by_machine)
{
    struct arena *arena = run->arena;
    struct map by_name = {0};
    VEC(run_ranks *) lists = {0};
    vec_each (rank, run->facts->ranks) {
        const char *machine = by_machine && (*rank)->cpu ? (*rank)->cpu->machine : NULL;
        run_ranks **list =
            (run_ranks **)map_slot(arena, &by_name, machine ? machine : (*rank)->host);
        if (!*list)
            vec_push(arena, &lists, *list = arena_alloc(arena, sizeof **list));
        vec_push(arena, *list, *rank);
    }
    run_hosts hosts = {0};
    vec_each (list, lists)
        vec_push(arena, &hosts, **list);
    return hosts;
}

run_hosts run_case_hosts(const struct run_case *run)
{
    return group(run, false);
}

run_hosts run_case_machines(const struct run_case *run)
{
    return group(run, true);
}

const struct run_process *run_case_process_of(const struct run_case *run,
                                              const struct run_rank *rank)
{
    const run_processes all = run->facts->processes;
    for (size_t at = run_case_seek(run, rank->rank);
         at < all.count && all.items[at]->seen.rank == rank->rank; at++)
        if (all.items[at]->seen.has_checker && text_equal(all.items[at]->seen.host, rank->host))
            return all.items[at];
    return NULL;
}
