#include "monitor.h"

static void read_memory_errors(nvml_card card, struct gpu_health *health)
{
    uint64_t errors = 0;
    if (nvml.memory_errors(card, NVML_UNCORRECTED, NVML_SINCE_LOADING, &errors) == 0) {
        health->counts_errors = true;
        health->uncorrected_errors = (int64_t)errors;
    }
    // Since Ampere a card remaps rows; before, it retired pages.
    unsigned corrected = 0, uncorrected = 0, is_pending = 0, has_failed = 0;
    if (nvml.remapped_rows(card, &corrected, &uncorrected, &is_pending, &has_failed) == 0) {
        health->remapped_rows = (int64_t)corrected + uncorrected;
        health->has_pending_repair = is_pending;
        health->has_failed_repair = has_failed;
    } else {
        health->has_pending_repair = NVML_READ(retirement_is_pending, card);
    }
}

static struct gpu_health read_health(nvml_card card)
{
    struct nvml_memory memory = {0};
    struct nvml_use use = {0};
    unsigned mig_mode = 0, next_mig_mode = 0, persistence = 0;
    struct gpu_health health = {
        .memory_bytes = nvml.memory(card, &memory) == 0 ? (int64_t)memory.total : 0,
        .limit_watts = NVML_READ(power_limit, card) / 1000,
        .default_limit_watts = NVML_READ(default_power_limit, card) / 1000,
        .link_generation = NVML_READ(most_link_generation, card),
        .link_width = NVML_READ(most_link_width, card),
        .own_link_generation = NVML_READ(own_link_generation, card),
        .busy_percent = nvml.use(card, &use) == 0 ? use.busy_percent : 0,
        .is_partitioned = nvml.mig_mode(card, &mig_mode, &next_mig_mode) == 0 && mig_mode,
        .lacks_persistence = nvml.persistence(card, &persistence) == 0 && !persistence,
    };
    read_memory_errors(card, &health);
    return health;
}

struct monitor monitor_begin(struct arena *arena, struct gpu_card *card)
{
    struct monitor monitor = {arena};
    if (!card->health_error && (!card->bus || nvml.find(card->bus, &monitor.card)))
        card->health_error = "NVML does not know this card";
    if (card->health_error)
        return monitor;
    unsigned number = 0;
    if (nvml.number(monitor.card, &number) == 0)
        card->number = number;
    monitor.health = card->health = arena_alloc(arena, sizeof *card->health);
    *card->health = read_health(monitor.card);
    monitor.neighbours = neighbours_before(arena, monitor.card);
    return monitor;
}

struct gpu_state *monitor_sample(const struct monitor *monitor)
{
    nvml_card card = monitor->card;
    uint64_t throttles = 0;
    if (!monitor->health)
        return NULL;
    return ARENA_NEW(monitor->arena, struct gpu_state,
                     .clock_mhz = NVML_READ(clock, card, NVML_SM_CLOCK),
                     .throttles = nvml.throttles(card, &throttles) == 0 ? (int64_t)throttles : 0,
                     .memory_mhz = NVML_READ(clock, card, NVML_MEMORY_CLOCK),
                     .link_generation = NVML_READ(link_generation, card),
                     .link_width = NVML_READ(link_width, card),
                     .celsius = NVML_READ(temperature, card, NVML_CHIP_SENSOR),
                     .watts = NVML_READ(power, card) / 1000);
}

void monitor_update(struct monitor *monitor)
{
    if (!monitor->health)
        return;
    read_memory_errors(monitor->card, monitor->health);
    // The whole card's list would hold the processes of other MIG instances, which take nothing.
    if (!monitor->health->is_partitioned)
        neighbours_update(monitor->arena, &monitor->neighbours, monitor->health);
}
