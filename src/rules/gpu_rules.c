#include "rules/gpu_rules.h"

#include "rules/gpu_table.h"
#include "rules/rules.h"

#include <stdlib.h>

static const char *key_of(struct arena *arena, const struct sighting *sighting, size_t ordinal)
{
    return text_format(arena, "%s %s", sighting->host,
                       sighting->gpu->driver->cards.items[ordinal].identity);
}

static int by_place(const void *left, const void *right)
{
    const struct examinee *a = left, *b = right;
    int order = strverscmp(a->sighting->host, b->sighting->host);
    return order ? order
                 : (a->card->number > b->card->number) - (a->card->number < b->card->number);
}

static void list_cards(struct docket *docket)
{
    struct arena *arena = docket->arena;
    struct map listed = {0};
    // A rank that starts very late may measure a card again.
    vec_each (sighting, docket->survey->sightings)
        vec_each (card, sighting->gpu->cards)
            if ((uint64_t)card->ordinal < sighting->gpu->driver->cards.count &&
                map_mark(arena, &listed, key_of(arena, sighting, (size_t)card->ordinal)))
                vec_add(arena, &docket->cards, sighting, card);
    if (docket->cards.count)
        qsort(docket->cards.items, docket->cards.count, sizeof *docket->cards.items, by_place);

    vec_each (sighting, docket->survey->sightings) {
        const struct gpu_facts *facts = sighting->gpu;
        for (size_t ordinal = 0; ordinal < facts->driver->cards.count; ordinal++) {
            if (facts->was_choosy || map_get(&listed, key_of(arena, sighting, ordinal)))
                continue;
            docket_leave_open(docket, sighting);
            if (facts->driver->end == PROBE_FINISHED && facts->has_kernels)
                docket_omit(docket, &(struct examinee){sighting}, "GPUs",
                            "they are measured only when every rank answers");
        }
    }
}

// The main question is open unless both the memory and the arithmetic were measured, and at least
// one of them had something to be judged by.
static void require_judgement(struct docket *docket, const struct examinee *examinee)
{
    size_t measured = 0, judged = 0;
    vec_each (row, examinee->table.results) {
        const struct gpu_measurement *source = gpu_source_of(examinee, row);
        if (source->metric <= METRIC_FP32 && !source->is_sustained) {
            measured++;
            judged += row->expected > 0;
            if (!row->expected && row->verdict != GPU_WRONG)
                docket_omit(docket, examinee,
                            text_format(docket->arena, "the %s speed of", row->name),
                            row->basis ? row->basis : "it took no measurable time");
        }
    }
    if (measured < 2 || !judged)
        docket_leave_open(docket, examinee->sighting);
}

static const char *describe_health(const struct docket *docket)
{
    size_t count = docket->cards.count;
    bool any_low = false;
    vec_each (examinee, docket->cards)
        vec_each (row, examinee->table.results)
            any_low |= row->verdict == GPU_LOW;
    return text_format(docket->arena, "%zu card%s right results%s", count,
                       count == 1 ? " gives" : "s give", any_low ? "" : ", at the expected speed");
}

struct report gpu_judge(struct arena *arena, const struct survey *survey,
                        const struct gpu_section *baseline)
{
    struct report report = {.not_checked = vec_clone(arena, survey->gaps)};
    struct docket docket = {arena, survey, &report};
    rules_launch(arena, survey, &report);
    list_cards(&docket);
    gpu_judge_hosts(&docket);
    vec_each (examinee, docket.cards) {
        gpu_tabulate(&docket, examinee);
        gpu_judge_speed(&docket, examinee);
        gpu_judge_health(&docket, examinee);
        require_judgement(&docket, examinee);
    }
    gpu_judge_outliers(&docket);
    if (baseline)
        gpu_judge_changes(&docket, baseline);
    docket_close(&docket);

    report.gpu = arena_alloc(arena, sizeof *report.gpu);
    vec_each (examinee, docket.cards)
        vec_push(arena, &report.gpu->cards, examinee->table);
    audience_list_hosts(arena, survey, docket.unjudged.hosts, &report);
    report.all_clear = describe_health(&docket);
    report_conclude(arena, &report,
                    survey->is_unjudged || docket.unjudged.hosts.count || !docket.cards.count);
    return report;
}
