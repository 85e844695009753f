#include "rules/run_findings.h"

#include "base/ranges.h"

const char *ranks_phrase(struct arena *arena, numbers *ranks)
{
    numbers_sort_unique(ranks);
    return text_format(arena, "rank%s %s", text_plural(ranks->count),
                       ranges_of_numbers(arena, *ranks));
}

struct finding *run_case_add(const struct run_case *run, enum code code, enum severity severity,
                             const char *headline, run_processes involved, const char *cure)
{
    struct arena *arena = run->arena;
    struct finding *finding = report_add(arena, run->report, code, severity, headline);
    struct map seen = {0};
    vec_each (process, involved) {
        if (*process && map_mark(arena, &seen, (*process)->seen.host))
            vec_push(arena, &finding->hosts, (*process)->seen.host);
        if (*process)
            vec_push(arena, &finding->ranks, (*process)->seen.rank);
    }
    strings_sort(finding->hosts);
    if (finding->ranks.count)
        finding->summary =
            text_format(arena, "%s (%s%s%s)", headline, ranks_phrase(arena, &finding->ranks),
                        run->report->hosts.count > 1 ? " on " : "",
                        run->report->hosts.count > 1 ? ranges_of_hosts(arena, finding->hosts) : "");
    if (cure)
        vec_add(arena, &finding->fixes, cure);
    return finding;
}

void run_case_locate(const struct run_case *run, struct finding *finding, place_id place,
                     const char *label)
{
    const struct source_place *source = run_place(run->facts, place);
    if (!source)
        return;
    vec_each (location, finding->locations)
        if (text_equal(location->file, source->file) && location->line == source->line &&
            text_equal(location->label, label))
            return;
    vec_add(run->arena, &finding->locations, source->file, source->function, source->line, label);
}

const char *run_case_where(const struct run_case *run, place_id place)
{
    const struct source_place *source = run_place(run->facts, place);
    return !source ? "an unknown place"
           : source->line
               ? text_format(run->arena, "%s:%lld", source->file, (long long)source->line)
               : source->file;
}

struct run_process *run_case_peer(const struct run_case *run, const struct run_process *process,
                                  int64_t rank)
{
    vec_each (other, run->facts->processes)
        if (rank >= 0 && (*other)->seen.job == process->seen.job && (*other)->seen.rank == rank)
            return *other;
    return NULL;
}
