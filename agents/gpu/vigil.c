#include "vigil.h"

#include "facts/card_watch.h"
#include "neighbours.h"
#include "system/host.h"
#include "system/processes.h"

#include <math.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

// NVML renews its figures five times a second.
enum { PAUSE_MICROSECONDS = 200000, MOST_SAMPLES = 512 };
enum { LOADED_PERCENT = 50, FULL_PERCENT = 90, CONTENTION_SAMPLES = 4 };
enum { THROTTLE_IDLE = 0x1 };

struct post {
    nvml_card handle;
    struct watched_card *card;
    uint64_t read_until; // the stamp of the last sample of a process
    double uncredited;   // busy time since then
    int64_t holder;      // the process that it named
    int since_handover;
    double loaded, cycles;
};

static uint64_t stamp_now(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
}

static struct card_user *find_user(struct watched_card *card, int64_t pid)
{
    vec_each (user, card->users)
        if (user->who.pid == pid)
            return user;
    return NULL;
}

static void add_user(struct arena *arena, const char *mark, struct watched_card *card, int64_t pid)
{
    if (find_user(card, pid) || card->users.count == CARD_WATCH_MOST_USERS)
        return;
    struct arena *scratch = arena_create();
    struct card_user *user =
        vec_add(arena, &card->users, {pid}, processes_descends_from(scratch, pid, mark));
    neighbour_identify(arena, &user->who);
    arena_destroy(scratch);
}

static unsigned read_samples(struct post *post, uint64_t since, struct nvml_sample *samples)
{
    unsigned count = MOST_SAMPLES;
    int result = nvml.process_use(post->handle, samples, &count, since);
    post->card->names_busy_users = !result || result == NVML_NOT_FOUND;
    return result || count > MOST_SAMPLES ? 0 : count;
}

// NVML credits all of an interval to whichever process had the card at one moment of it, so the
// shares are right only over many samples.
static void share_out(struct post *post, double busy, double full_seconds)
{
    struct nvml_sample samples[MOST_SAMPLES];
    const unsigned count = read_samples(post, post->read_until, samples);
    double total = 0;
    post->uncredited += busy;
    post->since_handover++;
    for (unsigned i = 0; i < count; i++)
        total += samples[i].busy_percent;
    for (const struct nvml_sample *sample = samples; sample < samples + count; sample++) {
        struct card_user *user = find_user(post->card, sample->pid);
        post->read_until = sample->stamp > post->read_until ? sample->stamp : post->read_until;
        if (!user || !sample->busy_percent)
            continue;
        user->busy += post->uncredited * sample->busy_percent / total;
        user->busy_beside += post->uncredited * sample->busy_percent / total;
        if (post->holder && post->holder != sample->pid)
            post->since_handover = 0;
        post->holder = sample->pid;
    }
    if (total > 0)
        post->uncredited = 0;
    if (post->since_handover < CONTENTION_SAMPLES)
        post->card->contended += full_seconds;
}

// Heavy work reaches the default limit too, and the clock rises no faster than the power.
static double power_withheld(const struct watched_card *card)
{
    return card->limit_watts && card->limit_watts < card->default_limit_watts
               ? 1 - (double)card->limit_watts / (double)card->default_limit_watts
               : 0;
}

static void sample_clock(struct post *post, double busy)
{
    struct watched_card *card = post->card;
    const int64_t clock = NVML_READ(clock, post->handle, NVML_SM_CLOCK);
    const int64_t celsius = NVML_READ(temperature, post->handle, NVML_CHIP_SENSOR);
    uint64_t reasons = 0;
    nvml.throttles(post->handle, &reasons);
    // The load is of the interval that has passed, and the clock is of this moment.
    if (!clock || !card->top_clock_mhz || reasons & THROTTLE_IDLE)
        return;
    post->loaded += busy;
    post->cycles += busy * (double)clock;
    card->clock_mhz = llround(post->cycles / post->loaded);
    card->throttles |= (int64_t)reasons;
    card->most_celsius = celsius > card->most_celsius ? celsius : card->most_celsius;
    const double slowed = fmax(0, 1 - (double)clock / (double)card->top_clock_mhz);
    if (reasons & THROTTLE_FAULTS)
        card->throttled += busy * slowed;
    else if (reasons & THROTTLE_POWER_CAP)
        card->limited += busy * fmin(slowed, power_withheld(card));
    else if (reasons & THROTTLE_CLOCK_SETTING)
        card->limited += busy * slowed;
}

static void sample_card(struct arena *arena, struct arena *scratch, const char *mark,
                        struct post *post, double seconds)
{
    struct watched_card *card = post->card;
    struct nvml_use use = {0};
    nvml.use(post->handle, &use);
    const double busy = seconds * use.busy_percent / 100;
    const nvml_processes present = neighbours_list(scratch, post->handle);
    vec_each (process, present)
        add_user(arena, mark, card, process->pid);
    card->busy += busy;
    if (use.busy_percent >= LOADED_PERCENT && busy > 0)
        sample_clock(post, busy);
    // Asking who is busy takes milliseconds, so it is done only where there is a choice.
    if (present.count > 1) {
        card->shared += seconds;
        share_out(post, busy, use.busy_percent >= FULL_PERCENT ? seconds : 0);
        return;
    }
    struct card_user *alone = present.count ? find_user(card, present.items[0].pid) : NULL;
    if (alone)
        alone->busy += busy;
    post->read_until = stamp_now();
    post->uncredited = 0;
    post->holder = 0;
    post->since_handover = CONTENTION_SAMPLES;
}

static void look_back(const struct gpu_plan *plan, struct post *post)
{
    const uint64_t second = 1000000, began = stamp_now() - (uint64_t)(plan->watch_delay * 1e6);
    struct nvml_sample samples[MOST_SAMPLES];
    const unsigned count = read_samples(post, began - second, samples);
    for (const struct nvml_sample *sample = samples; sample < samples + count; sample++) {
        struct card_user *user = find_user(post->card, sample->pid);
        // No job has its first kernel running that soon.
        if (user && sample->busy_percent && sample->stamp < began + second / 10)
            user->was_busy_before = true;
    }

    post->read_until = stamp_now();
}

static struct watched_card describe(struct arena *arena, unsigned number, nvml_card handle)
{
    char name[96] = "an unnamed card", uuid[96] = "";
    unsigned mig_mode = 0, next_mig_mode = 0;
    nvml.name(handle, name, sizeof name - 1);
    nvml.uuid(handle, uuid, sizeof uuid - 1);
    return (struct watched_card){number,
                                 text_copy(arena, name),
                                 text_copy(arena, uuid),
                                 NVML_READ(top_clock, handle, NVML_SM_CLOCK),
                                 NVML_READ(power_limit, handle) / 1000,
                                 NVML_READ(default_power_limit, handle) / 1000,
                                 nvml.mig_mode(handle, &mig_mode, &next_mig_mode) == 0 && mig_mode};
}

static bool tell(struct arena *scratch, const struct card_watch *watch)
{
    printf(CARD_WATCH_MARK "%s\n", record_write(scratch, &card_watch_record, watch, RECORD_EXACT));
    return fflush(stdout) == 0;
}

void vigil_keep(struct arena *arena, const struct gpu_plan *plan)
{
    struct card_watch watch = {nvml_open(arena)};
    VEC(struct post) posts = {0};
    unsigned count = 0;
    nvml.count(&count);
    vec_reserve(arena, &watch.cards, count); // so that the posts' pointers stay valid
    for (unsigned number = 0; number < count; number++) {
        nvml_card handle;
        if (nvml.numbered(number, &handle))
            continue;
        struct post *post = vec_add(arena, &posts, handle,
                                    vec_push(arena, &watch.cards, describe(arena, number, handle)),
                                    .since_handover = CONTENTION_SAMPLES);
        const nvml_processes present = neighbours_list(arena, handle);
        vec_each (process, present)
            add_user(arena, plan->watch_mark, post->card, process->pid);
        look_back(plan, post);
    }
    const double start = host_clock();
    for (bool is_read = tell(arena, &watch); is_read && posts.count;) {
        usleep(PAUSE_MICROSECONDS);
        struct arena *scratch = arena_create();
        const double seconds = host_clock() - start - watch.seconds;
        watch.seconds += seconds;
        vec_each (post, posts)
            sample_card(arena, scratch, plan->watch_mark, post, seconds);
        is_read = tell(scratch, &watch);
        arena_destroy(scratch);
    }
}
