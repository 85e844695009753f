#include "rules/gpu_peaks.h"

#include "report/gpu_section.h"

// Multiply-adds per clock in one multiprocessor, by compute capability. The tensor rate is for
// dense fp16.
static const struct lanes {
    int major, minor, fp32, fp64, tensor;
} known_lanes[] = {
    {7, 0, 64, 32, 512},    {7, 5, 64, 2, 512},    {8, 0, 64, 32, 1024},
    {8, 6, 128, 2, 512},    {8, 9, 128, 2, 512},   {9, 0, 128, 64, 2048},
    {10, 0, 128, 64, 4096}, {10, 3, 128, 2, 4096}, {12, 0, 128, 2, 512},
};

static struct peak unknown(const char *why)
{
    return (struct peak){.basis = why};
}

static struct peak derive(struct arena *arena, double rate, double share, const char *unit,
                          const char *from)
{
    if (rate <= 0)
        return unknown("the driver does not give the attributes to derive a limit from");
    double scale = text_equal(unit, "GB/s") ? 1e9 : 1e12;
    return (struct peak){rate, share,
                         text_format(arena, "%.0f%% of %s, from %s", share * 100,
                                     gpu_quantity(arena, rate / scale, unit), from)};
}

static struct peak memory_peak(struct arena *arena, const struct gpu_card *card)
{
    if (card->health && card->health->is_partitioned)
        return unknown("the driver does not say what share of the memory a MIG instance has");
    // Only HBM has so wide a bus. GDDR loses more to refresh, and carries its ECC on the same bus.
    double share = card->memory_bus_bits >= 1024 ? 0.9 : card->has_ecc ? 0.75 : 0.85;
    double transfers = 2e3 * (double)card->memory_clock_khz;
    return derive(arena, transfers * (double)card->memory_bus_bits / 8, share, "GB/s",
                  text_format(arena, "a %lld-bit bus at %lld MHz", (long long)card->memory_bus_bits,
                              (long long)card->memory_clock_khz / 1000));
}

static struct lanes find_lanes(const struct driver_card *model, const struct gpu_card *card)
{
    // Every card since capability 8.6 has had 128, so a newer one is held to at least that.
    struct lanes lanes = {.fp32 = model->major >= 9 ? 128 : 0};
    for (size_t i = 0; i < COUNT_OF(known_lanes); i++)
        if (known_lanes[i].major == model->major && known_lanes[i].minor == model->minor)
            lanes = known_lanes[i];
    int by_ratio = card->fp32_per_fp64 > 0 ? (int)(lanes.fp32 / card->fp32_per_fp64) : 0;
    if (by_ratio && (!lanes.fp64 || by_ratio < lanes.fp64))
        lanes.fp64 = by_ratio;
    if (strstr(model->name, "GeForce")) // these add into fp32 at half the rate
        lanes.tensor = strstr(model->name, "GTX") ? 0 : lanes.tensor / 2;
    return lanes;
}

static struct peak arithmetic_peak(struct arena *arena, const struct driver_card *model,
                                   const struct gpu_card *card, enum gpu_metric metric)
{
    const struct lanes all = find_lanes(model, card);
    int lanes = metric == METRIC_FP32 ? all.fp32 : metric == METRIC_FP64 ? all.fp64 : all.tensor;
    if (!lanes)
        return unknown("this version does not know the card's rate per clock");
    return derive(arena, 2e3 * lanes * (double)card->multiprocessors * (double)card->clock_khz,
                  metric == METRIC_TENSOR ? 0.7 : 1, "TFLOP/s",
                  text_format(arena, "%lld SMs x %d multiply-adds%s at %lld MHz",
                              (long long)card->multiprocessors, lanes,
                              all.major ? "" : " (assumed)", (long long)card->clock_khz / 1000));
}

static struct peak link_peak(struct arena *arena, const struct gpu_health *health)
{
    static const double lane_rates[] = {0, 0.25e9, 0.5e9, 0.985e9, 1.969e9, 3.938e9, 7.563e9};
    if (!health || health->link_width <= 0 || health->link_generation <= 0 ||
        health->link_generation >= (int64_t)COUNT_OF(lane_rates))
        return unknown("NVML gives no PCIe link to derive a limit from");
    return derive(arena, lane_rates[health->link_generation] * (double)health->link_width, 0.8,
                  "GB/s",
                  text_format(arena, "PCIe %lld x%lld", (long long)health->link_generation,
                              (long long)health->link_width));
}

struct peak gpu_peak(struct arena *arena, const struct driver_card *model,
                     const struct gpu_card *card, enum gpu_metric metric)
{
    if (card->is_integrated)
        return unknown("an integrated GPU's limits depend on its power mode");
    switch (metric) {
    case METRIC_MEMORY:
        return memory_peak(arena, card);
    case METRIC_FP32:
    case METRIC_FP64:
    case METRIC_TENSOR:
        return arithmetic_peak(arena, model, card, metric);
    case METRIC_PINNED_UP:
    case METRIC_PINNED_DOWN:
        return link_peak(arena, card->health);
    case METRIC_PEER:
        return unknown("the slowest pair is shown; the host's wiring sets its limit");
    default:
        return unknown("the host sets the limit, so the card's attributes give none");
    }
}
