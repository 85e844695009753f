// Cards beside others of their model, and beside an earlier run.
#include "base/gpu_median.h"
#include "rules/gpu_table.h"

struct herd {
    VEC(double) speeds;
    double middle;
};

// The share of another card's or run's speed under which the difference is more than chance.
static double tolerance_of(const struct gpu_card *card, const struct gpu_measurement *source)
{
    // At the power limit, the clock depends on the chip and its cooling.
    if (source->metric == METRIC_TENSOR || source->is_large ||
        gpu_is_normally_capped(card, source->state))
        return 0.75;
    return source->metric <= METRIC_FP64 ? 0.9 : source->metric <= METRIC_PINNED_DOWN ? 0.65 : 0.4;
}

static bool lags(const struct examinee *examinee, const struct gpu_row *row, double other)
{
    return row->measured > 0 && other > 0 &&
           gpu_speed_ratio(row, other) < tolerance_of(examinee->card, gpu_source_of(examinee, row));
}

static void testify(struct charge charge, struct gpu_row *row, double other, const char *whose)
{
    struct arena *arena = charge.docket->arena;
    charge_evidence(charge, "%s: %s, against %s %s (%.0f%% of the speed)", row->name,
                    gpu_quantity(arena, row->measured, row->unit),
                    gpu_quantity(arena, other, row->unit), whose,
                    100 * gpu_speed_ratio(row, other));
    row->verdict = GPU_LOW;
}

// The results that depend on the card alone, and its link. NULL for the others.
static struct herd *herd_of(struct arena *arena, struct map *herds, const struct examinee *examinee,
                            const struct gpu_row *row)
{
    const struct gpu_measurement *source = gpu_source_of(examinee, row);
    const struct gpu_health *health = examinee->card->health;
    if (row->measured <= 0 || (source->metric > METRIC_PINNED_DOWN && !source->is_large) ||
        (health && health->is_partitioned))
        return NULL;
    // Rows that expect different speeds, as in slots of two generations, are not alike.
    struct herd **herd = (struct herd **)map_slot(
        arena, herds,
        text_format(arena, "%s\n%s\n%g", examinee->table.name, row->name, row->expected));
    if (!*herd)
        *herd = arena_alloc(arena, sizeof **herd);
    return *herd;
}

void gpu_judge_outliers(struct docket *docket)
{
    struct arena *arena = docket->arena;
    struct map herds = {0};
    vec_each (examinee, docket->cards) {
        vec_each (row, examinee->table.results) {
            struct herd *herd = herd_of(arena, &herds, examinee, row);
            if (herd)
                vec_push(arena, &herd->speeds, gpu_speed_ratio(row, 1));
        }
    }
    vec_each (examinee, docket->cards) {
        bool was_explained = examinee->is_explained;
        vec_each (row, examinee->table.results) {
            struct herd *herd = herd_of(arena, &herds, examinee, row);
            if (!herd || was_explained)
                continue;
            if (!herd->middle)
                herd->middle = median(herd->speeds.items, herd->speeds.count);
            double usual = gpu_source_of(examinee, row)->workload ? 1 / herd->middle : herd->middle;
            if (!lags(examinee, row, usual))
                continue;
            examinee->is_explained = true;
            testify(docket_charge(docket, examinee,
                                  (struct complaint){CODE_GPU_OUTLIER, SEVERITY_WARNING,
                                                     "others of the same model are faster than",
                                                     "leave it out of jobs that wait for their "
                                                     "slowest rank, and have it checked"}),
                    row, usual,
                    text_format(arena, "as the median of %zu cards", herd->speeds.count));
        }
    }
}

// The same card if it is there, and otherwise one of its model: a scheduler hands out other hosts.
static const struct gpu_table *find_earlier(const struct gpu_section *baseline,
                                            const struct gpu_table *now)
{
    const struct gpu_table *alike = NULL;
    vec_each (then, baseline->cards) {
        if (!text_equal(then->name, now->name) || !then->results.count)
            continue;
        if (text_equal(then->host, now->host) && text_equal(then->bus, now->bus))
            return then;
        alike = alike ? alike : then;
    }
    return alike;
}

static void compare_with(struct docket *docket, struct examinee *examinee,
                         const struct gpu_table *then)
{
    const char *whose =
        text_format(docket->arena, "for card %lld on %s then", (long long)then->number, then->host);
    vec_each (row, examinee->table.results) {
        vec_each (earlier, then->results)
            if (text_equal(earlier->name, row->name) && text_equal(earlier->unit, row->unit))
                row->baseline = earlier->measured;
        if (!examinee->is_explained && lags(examinee, row, row->baseline))
            testify(docket_charge(docket, examinee,
                                  (struct complaint){CODE_GPU_REGRESSED, SEVERITY_WARNING,
                                                     "results have fallen below the baseline on",
                                                     "look for what changed since: the driver, the "
                                                     "firmware, the cooling or the host's load"}),
                    row, row->baseline, whose);
    }
}

void gpu_judge_changes(struct docket *docket, const struct gpu_section *baseline)
{
    vec_each (examinee, docket->cards) {
        const struct gpu_table *then = find_earlier(baseline, &examinee->table);
        if (then)
            compare_with(docket, examinee, then);
        else
            docket_omit(docket, examinee, "changes since the baseline on",
                        "it has no card of that model");
    }
}
