#include "rules/gpu_table.h"

#include "rules/gpu_peaks.h"

#define MICROSECONDS "us"

// The share of the expected speed under which a result is low.
static double floor_of(enum gpu_metric metric)
{
    // Sound hosts differ much in their copies, and cuBLAS releases in their products.
    return metric <= METRIC_FP64 ? 0.85 : 0.6;
}

double gpu_speed_ratio(const struct gpu_row *row, double other)
{
    if (row->measured <= 0 || other <= 0)
        return 0;
    return text_equal(row->unit, MICROSECONDS) ? other / row->measured : row->measured / other;
}

bool gpu_has_lowered_limit(const struct gpu_health *health)
{
    return health && health->limit_watts && health->limit_watts < health->default_limit_watts;
}

bool gpu_is_normally_capped(const struct gpu_card *card, const struct gpu_state *state)
{
    return state && state->throttles & THROTTLE_POWER_CAP &&
           !(state->throttles & THROTTLE_FAULTS) && !gpu_has_lowered_limit(card->health);
}

const struct gpu_measurement *gpu_find_result(const struct examinee *examinee,
                                              enum gpu_metric metric)
{
    vec_each (source, examinee->sources)
        if ((*source)->metric == metric)
            return *source;
    return NULL;
}

const struct gpu_measurement *gpu_source_of(const struct examinee *examinee,
                                            const struct gpu_row *row)
{
    return examinee->sources.items[row - examinee->table.results.items];
}

static const struct driver_card *model_of(const struct examinee *examinee)
{
    return &examinee->sighting->gpu->driver->cards.items[examinee->card->ordinal];
}

// The bound is a limit, not a target: how near a sound card comes differs from model to model.
static void set_bound(struct arena *arena, const struct examinee *examinee,
                      const struct gpu_measurement *workload, struct gpu_row *row)
{
    const double flops = examinee->table.peak_flops, bytes = examinee->table.peak_bytes;
    row->flops = workload->flops;
    row->bytes = workload->bytes;
    if (!flops || !bytes) {
        row->basis = "the card's limits are unknown, so there is no bound";
        return;
    }
    double computing = workload->flops / flops, moving = workload->bytes / bytes;
    row->expected = 1e6 * (computing > moving ? computing : moving);
    row->basis =
        text_format(arena, "bound by the %s peak", computing > moving ? "fp32" : "memory's");
    if (workload->paced_by)
        row->basis = text_format(arena, "%s, but paced by %s", row->basis, workload->paced_by);
}

static void set_expected(struct arena *arena, const struct examinee *examinee,
                         const struct gpu_measurement *measurement, struct gpu_row *row)
{
    struct peak peak = gpu_peak(arena, model_of(examinee), examinee->card, measurement->metric);
    bool is_link =
        measurement->metric == METRIC_PINNED_UP || measurement->metric == METRIC_PINNED_DOWN;
    row->basis = peak.basis;
    if (is_link && peak.rate && row->measured * 1e9 > 1.2 * peak.rate) {
        row->basis = "faster than the PCIe link that NVML gives, so another link carries it";
        return;
    }
    row->expected = peak.rate * peak.share / (measurement->flops ? 1e12 : 1e9);
    if (row->expected)
        row->verdict =
            gpu_speed_ratio(row, row->expected) < floor_of(measurement->metric) ? GPU_LOW : GPU_OK;
}

static const char *name_of(struct arena *arena, const struct gpu_measurement *measurement)
{
    return text_format(arena, "%s%s",
                       measurement->workload ? measurement->workload
                                             : gpu_metric_names[measurement->metric],
                       measurement->is_large       ? ", large"
                       : measurement->is_sustained ? ", sustained"
                                                   : "");
}

static struct gpu_row make_row(struct arena *arena, const struct examinee *examinee,
                               const struct gpu_measurement *measurement)
{
    struct gpu_row row = {name_of(arena, measurement), measurement->detail};
    double seconds = measurement->seconds;
    if (measurement->wrong) {
        row.verdict = GPU_WRONG; // and its speed means nothing
    } else if (seconds > 0) {
        bool is_rate = measurement->metric <= METRIC_PEER;
        row.unit = !is_rate ? MICROSECONDS : measurement->flops ? "TFLOP/s" : "GB/s";
        row.measured = !is_rate             ? seconds * 1e6
                       : measurement->flops ? measurement->flops / seconds / 1e12
                                            : measurement->bytes / seconds / 1e9;
        (measurement->workload ? set_bound : set_expected)(arena, examinee, measurement, &row);
        row.percent = 100 * gpu_speed_ratio(&row, row.expected);
    }
    return row;
}

// Of the copies to other cards, the slowest stands for all that were right.
static bool is_outshone(const struct gpu_card *card, const struct gpu_measurement *copy)
{
    const struct gpu_measurement *slowest = NULL;
    vec_each (other, card->measurements)
        if (other->metric == METRIC_PEER && !other->skipped && !other->wrong &&
            (!slowest || other->bytes * slowest->seconds < slowest->bytes * other->seconds))
            slowest = other;
    return copy->metric == METRIC_PEER && !copy->wrong && copy != slowest;
}

const char *gpu_name_neighbour(struct arena *arena, const struct gpu_neighbour *neighbour)
{
    text_buffer text = {0};
    text_print(arena, &text, "%s (process %lld", neighbour->name ? neighbour->name : "a program",
               (long long)neighbour->pid);
    if (!neighbour->name)
        text_print(arena, &text, ", not visible from here");
    if (neighbour->user)
        text_print(arena, &text, " of %s", neighbour->user);
    if (neighbour->rank)
        text_print(arena, &text, ", rank %s", neighbour->rank);
    return text_format(arena, "%s)", text_finish(text));
}

static const char *describe_settings(struct arena *arena, const struct examinee *examinee)
{
    const struct gpu_card *card = examinee->card;
    const struct gpu_health *health = card->health;
    const struct driver_facts *driver = examinee->sighting->gpu->driver;
    strings parts = {0};
    if (driver->library_version)
        strings_addf(arena, &parts, "driver %s", driver->library_version);
    strings_addf(arena, &parts, "%lld MiB", (long long)card->memory_bytes >> 20);
    strings_addf(arena, &parts, "ECC %s", card->has_ecc ? "on" : "off");
    if (health && health->remapped_rows)
        strings_addf(arena, &parts, "%lld remapped row%s", (long long)health->remapped_rows,
                     text_plural((size_t)health->remapped_rows));
    if (health && health->limit_watts)
        strings_addf(arena, &parts, "limit %lld W", (long long)health->limit_watts);
    if (card->compute_mode == COMPUTE_EXCLUSIVE)
        vec_push(arena, &parts, "exclusive compute mode");
    if (health && health->lacks_persistence)
        vec_push(arena, &parts, "persistence off");
    return strings_join(arena, parts, ", ");
}

static void describe(struct arena *arena, struct examinee *examinee)
{
    strings *about = &examinee->table.about;
    vec_push(arena, about, describe_settings(arena, examinee));
    vec_each (row, examinee->table.results) {
        const struct gpu_measurement *source = gpu_source_of(examinee, row);
        const struct gpu_state *state = source->state;
        if (state && state->clock_mhz && (source->is_sustained || source->metric == METRIC_FP32))
            strings_addf(arena, about, "during %s: %lld MHz, %lld C, %lld W%s", row->name,
                         (long long)state->clock_mhz, (long long)state->celsius,
                         (long long)state->watts,
                         state->throttles & THROTTLE_POWER_CAP ? ", at the power limit" : "");
    }
    if (!examinee->card->health)
        return;
    strings others = {0};
    vec_each (neighbour, examinee->card->health->neighbours)
        vec_push(arena, &others, gpu_name_neighbour(arena, neighbour));
    if (others.count)
        strings_addf(arena, about, "also on the card: %s", strings_phrase(arena, others, 3));
}

void gpu_tabulate(struct docket *docket, struct examinee *examinee)
{
    struct arena *arena = docket->arena;
    const struct gpu_card *card = examinee->card;
    examinee->table = (struct gpu_table){examinee->sighting->host, model_of(examinee)->name,
                                         card->bus, card->number};
    examinee->table.peak_flops = gpu_peak(arena, model_of(examinee), card, METRIC_FP32).rate;
    examinee->table.peak_bytes = gpu_peak(arena, model_of(examinee), card, METRIC_MEMORY).rate;
    vec_each (measurement, card->measurements) {
        if (measurement->skipped && !measurement->wrong) {
            docket_omit(docket, examinee, text_format(arena, "%s on", name_of(arena, measurement)),
                        measurement->skipped);
        } else if (!is_outshone(card, measurement)) {
            vec_push(arena, &examinee->table.results, make_row(arena, examinee, measurement));
            vec_push(arena, &examinee->sources, measurement);
        }
    }
    describe(arena, examinee);
}
