#include "rules/run_time.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ITEMS = 20 };

struct ledger {
    const struct run_case *run;
    struct time_section *section;
    struct map rows, kernels, sites; // each to a place in its list, counted from 1
    bool has_cupti, has_nvml;
};

static size_t *place_of(const struct ledger *ledger, struct map *map, const char *key)
{
    size_t **slot = (size_t **)map_slot(ledger->run->arena, map, key);
    return *slot ? *slot : (*slot = arena_alloc(ledger->run->arena, sizeof **slot));
}

// Until `settle`, `computing` holds the time on a processor, and `gpu_idle` the card's busy time.
static struct time_row *row_of(struct ledger *ledger, const char *host, int64_t rank)
{
    struct arena *arena = ledger->run->arena;
    size_t *place =
        place_of(ledger, &ledger->rows, text_format(arena, "%lld %s", (long long)rank, host));
    if (!*place) {
        vec_add(arena, &ledger->section->ranks, host, rank);
        *place = ledger->section->ranks.count;
    }
    return &ledger->section->ranks.items[*place - 1];
}

static void add_item(struct ledger *ledger, struct map *map, time_items *list,
                     struct time_item item)
{
    struct arena *arena = ledger->run->arena;
    size_t *place =
        place_of(ledger, map, text_format(arena, "%s %s", item.name, item.at ? item.at : ""));
    if (!*place) {
        vec_add(arena, list, item.name, item.at);
        *place = list->count;
    }
    list->items[*place - 1].count += item.count;
    list->items[*place - 1].seconds += item.seconds;
}

static void add_trace(struct ledger *ledger, const struct run_rank *rank,
                      const struct gpu_trace *trace)
{
    if (trace->untraced || !(trace->launches || trace->copies))
        return;
    struct time_row *row = row_of(ledger, rank->host, rank->size ? rank->rank : trace->rank);
    ledger->has_cupti = true;
    row->gpu_wait += trace->waiting_seconds;
    row->kernels += trace->kernel_seconds;
    row->copies += trace->copy_seconds;
    row->gpu_idle += trace->busy_seconds;
    vec_each (kernel, trace->kernels)
        add_item(ledger, &ledger->kernels, &ledger->section->kernels,
                 (struct time_item){kernel->name, NULL, kernel->launches, kernel->seconds});
    vec_each (site, trace->sites)
        if (site->file)
            add_item(ledger, &ledger->sites, &ledger->section->sites,
                     (struct time_item){site->is_wait ? "waits for the GPU" : "GPU launches",
                                        text_format(ledger->run->arena, "%s:%lld", site->file,
                                                    (long long)site->line),
                                        0, site->seconds});
}

static void add_rank(struct ledger *ledger, const struct run_rank *rank)
{
    struct time_row *row = row_of(ledger, rank->host, rank->rank);
    row->seconds += rank->seconds;
    if (rank->cpu && rank->cpu->seconds > 0)
        row->computing += rank->seconds * rank->cpu->running / rank->cpu->seconds;
}

static void add_process(struct ledger *ledger, const struct run_news *seen, double whole)
{
    const struct mpi_timing *timing = seen->timing;
    struct time_row *row = row_of(ledger, seen->host, seen->rank);
    // A script has started it, so it has no watcher of its own.
    if (row->seconds <= 0) {
        row->seconds = whole;
        row->computing = timing->span + timing->setup_seconds;
    }
    // A watcher that was killed may have told of MPI later than of the rest.
    row->seconds = fmax(row->seconds, timing->span + timing->setup_seconds);
    row->mpi += timing->seconds + timing->setup_seconds;
    vec_each (site, timing->sites)
        if (site->seconds > 0)
            add_item(ledger, &ledger->sites, &ledger->section->sites,
                     (struct time_item){site->call, run_case_where(ledger->run, site->place),
                                        site->calls, site->seconds});
    if (timing->setup_seconds > 0)
        add_item(ledger, &ledger->sites, &ledger->section->sites,
                 (struct time_item){"MPI_Init and MPI_Finalize", NULL, 1, timing->setup_seconds});
}

static void add_untraced(struct ledger *ledger, const struct used_card *used)
{
    vec_each (tenant, used->tenants) {
        if (tenant->trace)
            continue;
        struct time_row *row = row_of(ledger, tenant->rank->host, tenant->rank->rank);
        ledger->has_nvml = true;
        row->kernels += tenant->demand;
        row->gpu_idle += tenant->demand;
    }
}

// Waiting for MPI or for a card usually spins, so it is taken out of the time on a processor.
static void settle(struct time_row *row, double whole)
{
    row->seconds = row->seconds > 0 ? row->seconds : whole;
    row->mpi = fmin(row->mpi, row->seconds);
    row->gpu_wait = fmin(row->gpu_wait, row->seconds - row->mpi);
    const double rest = row->seconds - row->mpi - row->gpu_wait;
    row->computing = fmin(row->computing, rest);
    row->other = rest - row->computing;
    row->gpu_idle = row->gpu_idle > 0 ? fmax(0, row->seconds - row->gpu_idle) : 0;
}

static struct time_row *merge(struct arena *arena, const struct time_section *section)
{
    struct time_row *mean = arena_alloc(arena, sizeof *mean);
    const double count = (double)section->ranks.count;
    vec_each (row, section->ranks) {
        mean->seconds += row->seconds / count;
        mean->computing += row->computing / count;
        mean->mpi += row->mpi / count;
        mean->gpu_wait += row->gpu_wait / count;
        mean->other += row->other / count;
        mean->kernels += row->kernels / count;
        mean->copies += row->copies / count;
        mean->gpu_idle += row->gpu_idle / count;
    }
    return mean;
}

static int by_rank(const void *left, const void *right)
{
    const struct time_row *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : strcmp(a->host, b->host);
}

static int by_time(const void *left, const void *right)
{
    const struct time_item *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void keep_longest(time_items *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, by_time);
    list->count = list->count < MOST_ITEMS ? list->count : MOST_ITEMS;
}

struct time_section *run_time_tabulate(const struct run_case *run, used_cards cards)
{
    const struct run_facts *facts = run->facts;
    if (!facts->ranks.count)
        return NULL;
    struct time_section *section = arena_alloc(run->arena, sizeof *section);
    struct ledger ledger = {run, section};
    double whole = 0;
    vec_each (rank, facts->ranks) {
        add_rank(&ledger, *rank);
        whole = fmax(whole, (*rank)->seconds);
    }
    vec_each (process, facts->processes)
        if ((*process)->seen.timing)
            add_process(&ledger, &(*process)->seen, whole);
    vec_each (rank, facts->ranks)
        for (size_t i = 0; (*rank)->gpu && i < (*rank)->gpu->processes.count; i++)
            add_trace(&ledger, *rank, &(*rank)->gpu->processes.items[i]);
    vec_each (used, cards)
        add_untraced(&ledger, used);
    vec_each (row, section->ranks)
        settle(row, whole);
    qsort(section->ranks.items, section->ranks.count, sizeof *section->ranks.items, by_rank);
    keep_longest(&section->kernels);
    keep_longest(&section->sites);
    section->merged = merge(run->arena, section);
    section->gpu_source = !ledger.has_nvml   ? ledger.has_cupti ? "CUPTI" : NULL
                          : ledger.has_cupti ? "CUPTI and NVML"
                                             : "NVML";
    return section;
}
