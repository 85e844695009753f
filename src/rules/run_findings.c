#include "rules/run_findings.h"

#include "base/ranges.h"

const char *ranks_phrase(struct arena *arena, numbers *ranks)
{
    numbers_sort_unique(ranks);
    return text_format(arena, "rank%s %s", text_plural(ranks->count),
                       ranges_of_numbers(arena, *ranks));
}

static void name_audience(const struct run_case *run, struct finding *finding, strings hosts,
                          const char *cure)
{
    struct arena *arena = run->arena;
    struct map seen = {0};
    vec_each (host, hosts)
        if (map_mark(arena, &seen, *host))
            vec_push(arena, &finding->hosts, *host);
    strings_sort(finding->hosts);
    if (finding->ranks.count)
        finding->summary = text_format(
            arena, "%s (%s%s%s)", finding->summary, ranks_phrase(arena, &finding->ranks),
            run->report->hosts.count > 1 ? " on " : "",
            run->report->hosts.count > 1 ? ranges_of_hosts(arena, finding->hosts) : "");
    if (cure)
        vec_add(arena, &finding->fixes, cure);
}

struct finding *run_case_add(const struct run_case *run, enum code code, enum severity severity,
                             const char *headline, run_processes involved, const char *cure)
{
    struct finding *finding = report_add(run->arena, run->report, code, severity, headline);
    strings hosts = {0};
    vec_each (process, involved) {
        if (*process) {
            vec_push(run->arena, &hosts, (*process)->seen.host);
            vec_push(run->arena, &finding->ranks, (*process)->seen.rank);
        }
    }
    name_audience(run, finding, hosts, cure);
    return finding;
}

bool loss_matters(double share, double seconds)
{
    const double least_share = 0.2, least_seconds = 0.5;
    return share >= least_share && seconds >= least_seconds;
}

struct finding *run_case_add_loss(const struct run_case *run, struct loss loss, const char *cure)
{
    if (!loss_matters(loss.share, loss.seconds))
        return NULL;
    const double share = loss.share < 1 ? loss.share : 1;
    struct finding *finding =
        report_add(run->arena, run->report, loss.code, SEVERITY_WARNING,
                   text_format(run->arena, "%s: %.0f%% of the run", loss.headline, 100 * share));
    finding->blame = loss.blame;
    finding->share = share;
    finding->ranks = vec_clone(run->arena, loss.ranks);
    name_audience(run, finding, loss.hosts, cure);
    return finding;
}

void run_case_offer(const struct run_case *run, struct finding *finding, const struct fix *cure)
{
    if (finding && cure)
        vec_insert(run->arena, &finding->fixes, 0, *cure);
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

// The processes are in the order of their ranks.
size_t run_case_seek(const struct run_case *run, int64_t rank)
{
    const run_processes all = run->facts->processes;
    size_t low = 0;
    for (size_t high = all.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (all.items[middle]->seen.rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct run_process *run_case_peer(const struct run_case *run, const struct run_process *process,
                                  int64_t rank)
{
    const run_processes all = run->facts->processes;
    for (size_t at = run_case_seek(run, rank);
         rank >= 0 && at < all.count && all.items[at]->seen.rank == rank; at++)
        if (all.items[at]->seen.job == process->seen.job)
            return all.items[at];
    return NULL;
}
