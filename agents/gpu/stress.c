#include "stress.h"

#include "base/gpu_median.h"
#include "exercise.h"
#include "journal.h"
#include "system/host.h"

#include <pthread.h>

enum { LOADS = 4 };
static const double longest_round = 1;

struct load {
    struct exercise *exercise;
    VEC(double) late_seconds; // a pass's mean time in each late round
};

struct runner {
    struct rig *rig;
    struct load loads[LOADS];
    double round_seconds;
    bool is_late;
    pthread_t thread;
    bool has_thread;
};

static int64_t lower(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t higher(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static struct gpu_state *worse_of(struct gpu_state *kept, struct gpu_state *state)
{
    if (kept && state) {
        state->clock_mhz = lower(state->clock_mhz, kept->clock_mhz);
        state->memory_mhz = lower(state->memory_mhz, kept->memory_mhz);
        state->celsius = higher(state->celsius, kept->celsius);
        state->watts = higher(state->watts, kept->watts);
        state->throttles |= kept->throttles;
    }
    return state;
}

static void run_load(const struct runner *runner, struct load *load)
{
    struct exercise *exercise = load->exercise;
    struct gpu_measurement *result = &exercise->result;
    double end = host_clock() + runner->round_seconds / LOADS, seconds = 0, passes = 0;
    do {
        exercise_wipe(exercise);
        seconds += exercise_time(exercise);
        passes++;
        if (!result->wrong)
            result->wrong = exercise->check(exercise);
    } while (exercise_can_run(exercise) && host_clock() < end);
    if (runner->is_late && exercise_can_run(exercise)) {
        vec_push(runner->rig->arena, &load->late_seconds, seconds / passes);
        result->state = worse_of(result->state, exercise_watch(exercise));
    }
}

static void *run_round(void *context)
{
    struct runner *runner = context;
    struct device *device = runner->rig->device;
    DEVICE_CALL(device, context_select, device->context);
    for (int i = 0; i < LOADS; i++)
        if (exercise_can_run(runner->loads[i].exercise))
            run_load(runner, &runner->loads[i]);
    return NULL;
}

static void prepare(struct runner *runner, struct rig *rig)
{
    static struct exercise *(*const kinds[LOADS])(struct rig *) = {exercise_memory, exercise_fp32,
                                                                   exercise_fp64, exercise_tensor};
    runner->rig = rig;
    rig_load(rig);
    for (int i = 0; i < LOADS; i++) {
        struct exercise *exercise = runner->loads[i].exercise = kinds[i](rig);
        exercise->result.is_sustained = true;
        // The loads that did fit still run.
        if (rig->device->error == DRIVER_OUT_OF_MEMORY && rig->tally) {
            exercise->result.skipped = RIG_NO_ROOM;
            rig->device->error = 0;
        }
    }
}

static void conclude(struct runner *runner)
{
    struct rig *rig = runner->rig;
    driver.context_select(rig->device->context);
    for (struct load *load = runner->loads; load < runner->loads + LOADS; load++) {
        exercise_finish(load->exercise);
        load->exercise->result.seconds = median(load->late_seconds.items, load->late_seconds.count);
        rig_keep(rig, load->exercise->result);
    }
    monitor_update(&rig->monitor);
    rig_unload(rig, "stress");
}

// A round ends only when every card has done its part, so a card that hangs silences the journal.
static bool run_rounds(struct runner *runners, size_t count, double seconds, bool is_late)
{
    bool any_works = false;
    for (struct runner *runner = runners; runner < runners + count; runner++) {
        runner->round_seconds = seconds;
        runner->is_late = is_late;
        runner->has_thread = pthread_create(&runner->thread, NULL, run_round, runner) == 0;
    }
    for (struct runner *runner = runners; runner < runners + count; runner++) {
        if (runner->has_thread)
            pthread_join(runner->thread, NULL);
        else
            run_round(runner);
        for (int i = 0; i < LOADS; i++)
            any_works |= exercise_can_run(runner->loads[i].exercise);
    }
    return any_works;
}

void stress_cards(struct rig *rigs, size_t count, double seconds, struct gpu_facts *facts)
{
    struct runner *runners = arena_alloc(rigs->arena, count * sizeof *runners);
    for (size_t i = 0; i < count; i++) {
        journal_step(facts, "preparing to stress card %lld", (long long)rigs[i].card->number);
        prepare(&runners[i], &rigs[i]);
    }
    double round = seconds / 3 < longest_round ? seconds / 3 : longest_round;
    double start = host_clock();
    for (bool goes_on = true; goes_on;) {
        double elapsed = host_clock() - start;
        bool is_last = elapsed + round >= seconds;
        journal_step(facts, "stressing the cards, at %.0f of %g s", elapsed, seconds);
        goes_on =
            run_rounds(runners, count, round, is_last || elapsed >= seconds * 2 / 3) && !is_last;
    }
    for (size_t i = 0; i < count; i++)
        conclude(&runners[i]);
}
