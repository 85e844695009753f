// Why a card's results are low: one cause for each, from what NVML read while it was measured.
#include "rules/gpu_table.h"

#include <stdlib.h>

// A launch and wait takes some 10 us. Behind another process it takes a time slice, some 2 ms.
static const double delayed_round_trip = 200e-6;
enum { BUSY_PERCENT = 20 };
// A 70 W card loses half of its clock to its power limit. One that loses far more misreads its
// power.
enum { LEAST_CAPPED_PERCENT = 33 };

// A result that is low.
struct shortfall {
    struct docket *docket;
    struct examinee *examinee;
    struct gpu_row *row;
    enum gpu_metric metric;
    const struct gpu_health *health; // these two are zeroed if NVML said nothing
    const struct gpu_state *state;
};

static struct charge accuse(const struct shortfall *low, struct complaint complaint)
{
    struct arena *arena = low->docket->arena;
    struct charge charge = docket_charge(low->docket, low->examinee, complaint);
    charge_evidence(charge, "%s: %s, %.0f%% of the expected %s", low->row->name,
                    gpu_quantity(arena, low->row->measured, low->row->unit), low->row->percent,
                    gpu_quantity(arena, low->row->expected, low->row->unit));
    low->examinee->is_explained |= complaint.severity != SEVERITY_NOTE;
    return charge;
}

// A process that merely holds memory takes no time from the card, and is not to blame.
static bool has_busy_neighbour(const struct shortfall *low)
{
    const struct gpu_health *health = low->health;
    const struct gpu_measurement *trip = gpu_find_result(low->examinee, METRIC_ROUND_TRIP);
    bool is_delayed = trip && trip->seconds > delayed_round_trip;
    vec_each (neighbour, health->neighbours)
        if (neighbour->is_new)
            return true;
    return (health->neighbours.count > 0) + is_delayed + (health->busy_percent >= BUSY_PERCENT) >=
           2;
}

static struct complaint sharing(struct arena *arena, const struct gpu_health *health)
{
    strings names = {0};
    bool are_ranks = health->neighbours.count > 1;
    vec_each (neighbour, health->neighbours) {
        vec_push(arena, &names, gpu_name_neighbour(arena, neighbour));
        are_ranks &= neighbour->rank != NULL;
    }
    return (struct complaint){
        CODE_GPU_SHARED, SEVERITY_WARNING, "other processes take time from",
        are_ranks ? "give each rank a card of its own, or run them under MPS"
                  : "use another card, or measure again when the other work has ended",
        names.count ? text_format(arena, "%s take%s time from", strings_phrase(arena, names, 2),
                                  names.count == 1 ? "s" : "")
                    : NULL};
}

static void blame_neighbours(const struct shortfall *low)
{
    struct arena *arena = low->docket->arena;
    const struct gpu_health *health = low->health;
    const struct gpu_measurement *trip = gpu_find_result(low->examinee, METRIC_ROUND_TRIP);
    struct charge charge = accuse(low, sharing(arena, health));
    vec_each (neighbour, health->neighbours)
        charge_evidence(
            charge, "%s is on the card%s", gpu_name_neighbour(arena, neighbour),
            neighbour->memory_bytes
                ? text_format(arena, ", with %lld MiB", (long long)neighbour->memory_bytes >> 20)
                : "");
    if (health->busy_percent)
        charge_evidence(charge, "it was %lld%% busy before jobdoctor began",
                        (long long)health->busy_percent);
    if (trip && trip->seconds > delayed_round_trip)
        charge_evidence(charge, "an empty kernel waits %s for its turn",
                        gpu_quantity(arena, trip->seconds * 1e6, "us"));
}

static bool blame_link(const struct shortfall *low)
{
    const struct gpu_state *state = low->state;
    const struct gpu_health *health = low->health;
    if (!state->link_width || !state->link_generation ||
        (state->link_width >= health->link_width &&
         state->link_generation >= health->link_generation))
        return false;
    charge_evidence(
        accuse(low, (struct complaint){CODE_GPU_LINK_SLOW, SEVERITY_WARNING,
                                       "a narrow or slow PCIe link holds back",
                                       "have the card's seating, riser and slot checked"}),
        "under load the link is PCIe %lld x%lld, where it could be PCIe %lld x%lld",
        (long long)state->link_generation, (long long)state->link_width,
        (long long)health->link_generation, (long long)health->link_width);
    return true;
}

static bool blame_distance(const struct shortfall *low)
{
    const char *near = low->examinee->card->near_cpus;
    if (near)
        charge_evidence(
            accuse(low, (struct complaint){CODE_GPU_FAR_NUMA, SEVERITY_WARNING,
                                           "a far NUMA node slows the copies of",
                                           "bind each process to processors near its card"}),
            "the card is nearest to CPUs %s, and this process may use none of them", near);
    return near;
}

static bool has_low_clock(const struct shortfall *low)
{
    int64_t clock_khz = low->state->clock_mhz * 1000;
    return clock_khz && clock_khz < low->examinee->card->clock_khz * 9 / 10;
}

static void testify_to_clock(const struct shortfall *low, struct charge charge)
{
    charge_evidence(charge, "during %s the clock was %lld of %lld MHz, at %lld C and %lld W",
                    low->row->name, (long long)low->state->clock_mhz,
                    (long long)low->examinee->card->clock_khz / 1000,
                    (long long)low->state->celsius, (long long)low->state->watts);
}

static bool blame_throttling(const struct shortfall *low)
{
    int64_t throttles = low->state->throttles;
    struct complaint complaint = {CODE_GPU_THROTTLED, SEVERITY_WARNING, NULL,
                                  "have the power supply and the card's power cables checked"};
    if (throttles & (THROTTLE_WARM | THROTTLE_HOT)) {
        complaint.headline = "heat throttles";
        complaint.fix = "have the fans, the airflow and the card's heat sink checked";
    } else if (throttles & THROTTLE_POWER_BRAKE) {
        complaint.headline = "the host's power brake throttles";
    } else if (throttles & THROTTLE_HARDWARE) {
        complaint.headline = "a hardware slowdown throttles";
    } else if (gpu_is_normally_capped(low->examinee->card, low->state)) {
        complaint.headline = "the power cap takes most of the speed of";
    } else {
        return false;
    }
    testify_to_clock(low, accuse(low, complaint));
    return true;
}

static bool blame_settings(const struct shortfall *low)
{
    const struct gpu_card *card = low->examinee->card;
    const struct gpu_state *state = low->state;
    struct complaint complaint = {CODE_GPU_LIMITED, SEVERITY_WARNING, "a lowered clock holds back",
                                  "ask the administrators whether that is meant; `nvidia-smi -q -d "
                                  "CLOCK,POWER` shows the settings"};
    if (state->throttles & THROTTLE_POWER_CAP && gpu_has_lowered_limit(low->health)) {
        complaint.headline = "a lowered power limit holds back";
        struct charge charge = accuse(low, complaint);
        charge_evidence(charge, "the limit is %lld W, and the card's default is %lld W",
                        (long long)low->health->limit_watts,
                        (long long)low->health->default_limit_watts);
        testify_to_clock(low, charge);
    } else if (low->metric == METRIC_MEMORY && state->memory_mhz &&
               state->memory_mhz * 1000 < card->memory_clock_khz * 9 / 10) {
        charge_evidence(accuse(low, complaint), "under load the memory clock was %lld of %lld MHz",
                        (long long)state->memory_mhz, (long long)card->memory_clock_khz / 1000);
    } else if (has_low_clock(low)) {
        testify_to_clock(low, accuse(low, complaint));
    } else {
        return false;
    }
    return true;
}

static bool fp32_is_sound(const struct examinee *examinee)
{
    vec_each (row, examinee->table.results)
        if (gpu_source_of(examinee, row)->metric == METRIC_FP32 && row->verdict != GPU_OK)
            return false;
    return gpu_find_result(examinee, METRIC_FP32);
}

static void blame_nothing(const struct shortfall *low)
{
    struct complaint complaint = {
        CODE_GPU_BELOW_EXPECTED, SEVERITY_WARNING, "no cause was found for low results on",
        "measure again with --stress 60, and compare with a card of the same model"};
    // Some models are sold with these two cut down, which no attribute shows.
    if ((low->metric == METRIC_FP64 || low->metric == METRIC_TENSOR) &&
        fp32_is_sound(low->examinee)) {
        complaint.severity = SEVERITY_NOTE;
        complaint.headline = "fp32 is sound, but another rate is low, perhaps by design, on";
        complaint.fix = "compare it with the model's data sheet";
    }
    struct charge charge = accuse(low, complaint);
    if (!low->examinee->card->health)
        charge_evidence(charge, "NVML, which could name a cause, is not available");
    else if (low->metric > METRIC_TENSOR && low->state->link_width)
        charge_evidence(charge,
                        "the link is at its full speed, so look at the host's memory and IOMMU");
    else if (low->state->clock_mhz)
        testify_to_clock(low, charge);
    vec_each (neighbour, low->health->neighbours)
        charge_evidence(charge, "%s is on the card too, but seemed idle",
                        gpu_name_neighbour(low->docket->arena, neighbour));
}

static void explain(const struct shortfall *low)
{
    bool is_copy = low->metric > METRIC_TENSOR;
    // No other process can bring these two about, so they come first.
    if (is_copy ? blame_link(low)
                : low->state->throttles & THROTTLE_FAULTS && has_low_clock(low) &&
                      blame_throttling(low))
        return;
    if (has_busy_neighbour(low)) {
        blame_neighbours(low);
    } else if (!is_copy && gpu_is_normally_capped(low->examinee->card, low->state) &&
               (low->metric == METRIC_TENSOR || low->row->percent >= LEAST_CAPPED_PERCENT)) {
        low->row->verdict = GPU_OK;
        low->row->basis = text_format(low->docket->arena,
                                      "%s; held at the card's normal power limit", low->row->basis);
    } else if (!(is_copy ? blame_distance(low) : blame_throttling(low) || blame_settings(low))) {
        blame_nothing(low);
    }
}

static void judge_launches(struct docket *docket, const struct examinee *examinee)
{
    const char *setting = examinee->sighting->gpu->launch_blocking;
    const struct gpu_measurement *launch = gpu_find_result(examinee, METRIC_LAUNCH);
    const struct gpu_measurement *trip = gpu_find_result(examinee, METRIC_ROUND_TRIP);
    if (!setting || strtol(setting, NULL, 10) != 1 || !launch || !trip)
        return;
    charge_evidence(
        docket_charge(
            docket, examinee,
            (struct complaint){CODE_GPU_LAUNCH_BLOCKING, SEVERITY_WARNING,
                               "CUDA_LAUNCH_BLOCKING=1 makes the host wait for every kernel on",
                               "unset CUDA_LAUNCH_BLOCKING, which is for debugging"}),
        "a launch takes %s, and a launch and a wait %s",
        gpu_quantity(docket->arena, launch->seconds * 1e6, "us"),
        gpu_quantity(docket->arena, trip->seconds * 1e6, "us"));
}

void gpu_judge_speed(struct docket *docket, struct examinee *examinee)
{
    static const struct gpu_health no_health;
    static const struct gpu_state no_state;
    const struct gpu_health *health = examinee->card->health;
    vec_each (row, examinee->table.results) {
        const struct gpu_measurement *source = gpu_source_of(examinee, row);
        if (row->verdict == GPU_LOW)
            explain(&(struct shortfall){docket, examinee, row, source->metric,
                                        health ? health : &no_health,
                                        source->state ? source->state : &no_state});
    }
    judge_launches(docket, examinee);
}
