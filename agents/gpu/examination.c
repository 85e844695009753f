#include "examination.h"

#include "copies.h"
#include "exercise.h"
#include "journal.h"
#include "latency.h"
#include "memory.h"
#include "nearness.h"
#include "parboil/suite.h"
#include "stress.h"
#include "system/control_groups.h"
#include "team.h"

// A reference that is being worked out on one slow processor is no hang.
enum { REFERENCE_SECONDS = 60 };

const char *examination_refusal(struct arena *arena, const struct gpu_plan *plan)
{
    strings known = {0};
    for (size_t workload = 0; workload < suite_count(); workload++)
        vec_push(arena, &known, suite_name(workload));
    vec_each (name, plan->workloads)
        if (!strings_contain(known, *name))
            return text_format(arena, "there is no workload \"%s\"; there are %s", *name,
                               strings_phrase(arena, known, known.count));
    return NULL;
}

static struct gpu_card read_attributes(struct arena *arena, int ordinal)
{
    int card = 0;
    size_t memory = 0;
    char bus[32] = "";
    driver.device_get(&card, ordinal);
    return (struct gpu_card){
        .ordinal = ordinal,
        .number = ordinal,
        .bus = driver.device_bus(bus, sizeof bus - 1, card) == 0 ? text_copy(arena, bus) : NULL,
        .multiprocessors = driver_attribute(card, ATTRIBUTE_MULTIPROCESSORS),
        .clock_khz = driver_attribute(card, ATTRIBUTE_CLOCK_KHZ),
        .fp32_per_fp64 = driver_attribute(card, ATTRIBUTE_FP32_PER_FP64),
        .memory_bytes = driver.device_memory(&memory, card) == 0 ? (int64_t)memory : 0,
        .memory_clock_khz = driver_attribute(card, ATTRIBUTE_MEMORY_CLOCK_KHZ),
        .memory_bus_bits = driver_attribute(card, ATTRIBUTE_MEMORY_BUS_BITS),
        .compute_mode = driver_attribute(card, ATTRIBUTE_COMPUTE_MODE),
        .has_ecc = driver_attribute(card, ATTRIBUTE_ECC),
        .is_integrated = driver_attribute(card, ATTRIBUTE_INTEGRATED),
    };
}

static void open_rig(struct rig *rig, struct gpu_card *card, struct gpu_facts *facts)
{
    journal_step(facts, "asking NVML about card %lld", (long long)card->number);
    rig->card = card;
    rig->monitor = monitor_begin(rig->arena, card);
    journal_step(facts, "creating a context on card %lld", (long long)card->number);
    rig->device = device_open(rig->arena, (int)card->ordinal);
    rig_unload(rig, "creating a context");
    rig_load(rig);
    rig_unload(rig, "loading the kernels");
    monitor_update(&rig->monitor);
}

static struct gpu_measurement measure(struct rig *rig, enum gpu_metric metric)
{
    switch (metric) {
    case METRIC_MEMORY:
        return exercise_measure(exercise_memory(rig));
    case METRIC_FP32:
        return exercise_measure(exercise_fp32(rig));
    case METRIC_FP64:
        return exercise_measure(exercise_fp64(rig));
    case METRIC_TENSOR:
        return exercise_measure(exercise_tensor(rig));
    case METRIC_LAUNCH:
    case METRIC_ROUND_TRIP:
        return latency_measure(rig, metric);
    case METRIC_LARGE_MEMORY:
        return memory_check_large(rig);
    default:
        return exercise_measure(exercise_copy(rig, metric));
    }
}

static void measure_card(struct rig *rig, struct gpu_facts *facts)
{
    cpu_set_t former = nearness_approach(rig->arena, rig->card);
    for (enum gpu_metric metric = 0; metric < METRIC_WORKLOAD && !rig->card->error; metric++) {
        if (metric == METRIC_PEER)
            continue;
        journal_step(facts, "measuring card %lld: %s", (long long)rig->card->number,
                     gpu_metric_names[metric]);
        rig_load(rig);
        rig_keep(rig, measure(rig, metric));
        rig_unload(rig, gpu_metric_names[metric]);
    }
    nearness_return(&former);
    monitor_update(&rig->monitor);
}

static void run_workload(struct rig *rig, size_t workload, bool is_large, struct gpu_facts *facts)
{
    const char *name = suite_name(workload);
    journal_step(facts, "measuring card %lld: %s%s (%zu of %zu)", (long long)rig->card->number,
                 name, is_large ? ", large" : "", workload + 1, suite_count());
    struct suite_result result =
        suite_run(rig->device, workload, is_large ? SUITE_LARGE_SIZE : SUITE_PARBOIL_SIZE,
                  control_groups_spare_memory(rig->device->arena));
    rig_keep(rig, (struct gpu_measurement){METRIC_WORKLOAD, name, is_large, .detail = result.size,
                                           .skipped = result.skipped, .wrong = result.mismatch,
                                           .seconds = result.seconds, .flops = result.flops,
                                           .bytes = result.bytes, .paced_by = result.paced_by});
    rig_unload(rig, name);
}

static void run_suite(struct rig *rig, strings only, struct gpu_facts *facts)
{
    facts->step_allowance = REFERENCE_SECONDS;
    for (size_t workload = 0; workload < suite_count(); workload++)
        for (int is_large = 0; is_large < 2 && !rig->card->error; is_large++)
            if (!only.count || strings_contain(only, suite_name(workload)))
                run_workload(rig, workload, is_large, facts);
    facts->step_allowance = 0;
    monitor_update(&rig->monitor);
}

static bool can_copy(const struct rig *rig)
{
    return !rig->card->error && !(rig->card->health && rig->card->health->is_partitioned);
}

static void measure_peers(struct rig *rigs, size_t count, struct gpu_facts *facts)
{
    for (struct rig *from = rigs; from < rigs + count; from++) {
        for (struct rig *to = rigs; to < rigs + count; to++) {
            if (from == to || !can_copy(from) || !can_copy(to))
                continue;
            journal_step(facts, "copying from card %lld to card %lld",
                         (long long)from->card->number, (long long)to->card->number);
            rig_keep(from, copies_measure_peer(from, to));
            rig_unload(from, gpu_metric_names[METRIC_PEER]);
        }
    }
}

void examination_run(struct arena *arena, const struct gpu_plan *plan, struct gpu_facts *facts)
{
    numbers ordinals = team_take_cards(arena, plan->team, facts->driver);
    for (size_t i = ordinals.count; plan->cards.count && i--;)
        if (!strings_contain(plan->cards, facts->driver->cards.items[ordinals.items[i]].identity))
            vec_remove(&ordinals, i, 1);
    facts->was_choosy = plan->cards.count;
    if (!ordinals.count)
        return;
    // The launcher bound this rank for one card, and not for those that it measures for others.
    if (plan->team && ordinals.count > 1)
        nearness_unbind();
    int turn = team_await_turn(plan->team, facts);
    journal_step(facts, "starting NVML");
    const char *nvml_error = nvml_open(arena);
    struct rig *rigs = arena_alloc(arena, ordinals.count * sizeof *rigs);
    vec_reserve(arena, &facts->cards, ordinals.count); // so that the rigs' pointers stay valid
    for (size_t i = 0; i < ordinals.count; i++) {
        struct gpu_card *card =
            vec_push(arena, &facts->cards, read_attributes(arena, (int)ordinals.items[i]));
        card->health_error = nvml_error;
        rigs[i].arena = arena_create();
        arena_adopt(arena, rigs[i].arena);
        open_rig(&rigs[i], card, facts);
        measure_card(&rigs[i], facts);
        if (plan->runs_suite)
            run_suite(&rigs[i], plan->workloads, facts);
    }
    measure_peers(rigs, ordinals.count, facts);
    team_end_turn(turn);
    if (plan->stress_seconds > 0)
        stress_cards(rigs, ordinals.count, plan->stress_seconds, facts);
    journal_step(facts, "releasing the cards");
    for (size_t i = 0; i < ordinals.count; i++)
        device_close(rigs[i].device);
}
