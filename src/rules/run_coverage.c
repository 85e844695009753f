// How much of the job the MPI checkers saw.
#include "rules/run_findings.h"

static void add_gap_of_ranks(const struct run_case *run, const char *what, numbers ranks,
                             const char *why)
{
    if (ranks.count)
        gaps_add(run->arena, &run->report->not_checked,
                 text_format(run->arena, "%s on %s", what, ranks_phrase(run->arena, &ranks)), why);
}

// The loader does not see an MPI that is linked statically, so a job of several ranks may have one.
static bool is_without_mpi(const struct run_facts *facts)
{
    vec_each (process, facts->processes)
        if ((*process)->seen.has_checker)
            return false;
    vec_each (rank, facts->ranks)
        if ((*rank)->size > 1 || !(*rank)->loads || !(*rank)->loads->is_watched ||
            (*rank)->loads->has_mpi)
            return false;
    return facts->ranks.count;
}

static void list_unchecked_hosts(const struct run_case *run, bool has_mpi)
{
    struct map listed = {0};
    strings *hosts = &run->report->unchecked_hosts;
    vec_each (process, run->facts->processes) {
        const struct run_news *seen = &(*process)->seen;
        if (has_mpi && seen->phase != PHASE_FINALIZED && map_mark(run->arena, &listed, seen->host))
            vec_push(run->arena, hosts, seen->host);
    }
    vec_each (rank, run->facts->ranks)
        if (!(*rank)->has_ended && map_mark(run->arena, &listed, (*rank)->host))
            vec_push(run->arena, hosts, (*rank)->host);
    strings_sort(*hosts);
}

bool run_coverage_judge(const struct run_case *run)
{
    struct arena *arena = run->arena;
    const struct run_facts *facts = run->facts;
    struct report *report = run->report;
    numbers unchecked = {0}, threaded = {0}, unfinished = {0}, unheard = {0};
    struct map heard = {0};
    int64_t size = 0;
    bool is_alone = false;
    vec_each (process, facts->processes) {
        const struct run_news *seen = &(*process)->seen;
        vec_each (gap, seen->gaps)
            gaps_add(arena, &report->not_checked, gap->what, gap->why);
        numbers *list = !seen->has_checker               ? &unchecked
                        : seen->phase != PHASE_FINALIZED ? &unfinished
                        : seen->has_many_callers         ? &threaded
                                                         : NULL;
        if (list && (seen->has_checker || !seen->gaps.count))
            vec_push(arena, list, seen->rank);
        is_alone |= !seen->job;
        *map_slot_bytes(arena, &heard, &seen->rank, sizeof seen->rank) = *process;
        size = seen->size > size ? seen->size : size;
    }
    for (int64_t rank = 0; rank < size; rank++)
        if (!*map_slot_bytes(arena, &heard, &rank, sizeof rank))
            vec_push(arena, &unheard, rank);
    vec_each (gap, facts->gaps)
        gaps_add(arena, &report->not_checked, gap->what, gap->why);
    const char *const no_call = "no call reached a checker: the program uses no MPI, links it "
                                "statically, or has one whose ABI is not built in";
    const bool lacks_mpi = is_without_mpi(facts);
    list_unchecked_hosts(run, !lacks_mpi);
    if (size)
        add_gap_of_ranks(run, "the use of MPI", unchecked, no_call);
    else if ((unchecked.count && !lacks_mpi) || !facts->processes.count)
        gaps_add(arena, &report->not_checked, "the use of MPI",
                 unchecked.count ? no_call : "no rank was heard from");
    add_gap_of_ranks(run, "the use of MPI", unheard,
                     "no news came: they never started, their host lacks jobdoctor at this path, "
                     "or their standard error does not reach the launcher's");
    add_gap_of_ranks(run, "reliance on buffering", threaded, "several threads call MPI there");
    add_gap_of_ranks(run, "leaks, lost messages and reliance on buffering", unfinished,
                     "MPI_Finalize was not completed");
    if (facts->end == RUN_NEVER_MET)
        gaps_add(arena, &report->not_checked, "the job",
                 "it was ended in MPI_Init, where its checkers waited for ranks that have none");
    return !unheard.count && (lacks_mpi || (size && !is_alone && !unfinished.count));
}
