#include "inspect/run_cpu.h"

#include "base/map.h"
#include "base/ranges.h"
#include "facts/load_journal.h"
#include "inspect/run_cpu_neighbour.h"
#include "system/processes.h"
#include "system/processors.h"

#include <math.h>

// In seconds. Between them, the pause is a twentieth of the run so far.
static const double shortest_pause = 0.1, longest_pause = 5;
static const double busy_part = 0.25;

// The counters at one moment, in an arena that lasts until the next.
struct sample {
    struct arena *arena;
    double clock;
    numbers everyone, members; // the host's processes, and the rank's among them
    struct map threads;        // from an id to its struct thread_times
    processors processors;
};

// One that ran, or was ready to, for much of the time between two samples.
struct eager_thread {
    int64_t id;
    double ran, waited;
};
typedef VEC(struct eager_thread) eager_threads;

// What the busy threads did between two samples.
struct interval {
    double ran, waited;
    int64_t threads;
    numbers cpus;
};

struct cpu_sense {
    struct sense sense;
    struct arena *arena;
    const struct rank_start *start;
    struct cpu_use use;
    struct sample last;
    processors first_processors;
    VEC(double) allowed; // for each processor, how long busy threads might use it
    const char *quota;
    const char *rank_mark; // NAME=VALUE, which only this rank's processes were started with
    double first_throttling;
    struct neighbour_search search;
};

// Parents come before their children, so long as process ids have not wrapped around. One that is
// missed so, or whose parent has gone, as a daemon's has, is known by its environment.
static bool is_born_to_rank(const struct cpu_sense *own, const struct sample *sample, int64_t pid)
{
    struct process_times times;
    if (!processes_read_times(sample->arena, pid, &times))
        return false;
    return numbers_contain(sample->members, times.parent) ||
           numbers_contain(own->last.members, times.parent) ||
           (own->rank_mark && (own->last.everyone.count || pid > own->start->pid) &&
            processes_descends_from(sample->arena, pid, own->rank_mark));
}

static void find_members(const struct cpu_sense *own, struct sample *sample)
{
    sample->everyone = processes_list(sample->arena);
    vec_each (pid, sample->everyone)
        if (*pid == own->start->pid || numbers_contain(own->last.members, *pid) ||
            (!numbers_contain(own->last.everyone, *pid) && is_born_to_rank(own, sample, *pid)))
            vec_push(sample->arena, &sample->members, *pid);
}

static void add_thread(struct cpu_sense *own, struct sample *sample, int64_t pid, int64_t thread,
                       eager_threads *eager)
{
    struct arena *arena = sample->arena;
    struct thread_times *now = arena_alloc(arena, sizeof *now);
    if (!processes_read_thread(arena, pid, thread, now))
        return;
    *map_slot_bytes(arena, &sample->threads, &thread, sizeof thread) = now;
    const struct thread_times *before =
        *map_slot_bytes(own->last.arena, &own->last.threads, &thread, sizeof thread);
    const double ran = now->ran - (before ? before->ran : 0),
                 waited = now->waited - (before ? before->waited : 0);
    if (ran >= 0 && waited >= 0 && ran + waited >= busy_part * (sample->clock - own->last.clock))
        vec_add(arena, eager, thread, ran, waited);
}

// On a crowded host, a thread that only wakes now and then also waits long, but runs far less.
static struct interval sum_busy(struct arena *arena, eager_threads eager)
{
    struct interval interval = {0};
    double most = 0;
    vec_each (thread, eager)
        most = fmax(most, thread->ran);
    vec_each (thread, eager) {
        if (thread->ran < most / 8)
            continue;
        interval.ran += thread->ran;
        interval.waited += thread->waited;
        interval.threads++;
        vec_append(arena, &interval.cpus, processors_of_thread(arena, thread->id));
        numbers_sort_unique(&interval.cpus);
    }
    return interval;
}

static void add_interval(struct cpu_sense *own, const struct interval *interval, double seconds)
{
    struct cpu_use *use = &own->use;
    const double demand = interval->ran + interval->waited;
    const double lost = interval->waited / (double)interval->threads;
    use->demand += demand;
    use->lost += fmin(lost, seconds);
    use->crowded +=
        fmax(0, fmin(lost, seconds * (1 - (double)interval->cpus.count * seconds / demand)));
    use->most_threads =
        interval->threads > use->most_threads ? interval->threads : use->most_threads;
    vec_each (number, interval->cpus) {
        while ((int64_t)own->allowed.count <= *number)
            vec_push(own->arena, &own->allowed, 0);
        own->allowed.items[*number] += seconds;
    }
}

static void attend(struct sense *sense, double now)
{
    struct cpu_sense *own = (struct cpu_sense *)sense;
    struct cpu_use *use = &own->use;
    struct sample sample = {arena_create(), now};
    eager_threads eager = {0};
    double cpu_seconds = 0;
    bool is_in_io = false;
    find_members(own, &sample);
    vec_each (pid, sample.members) {
        struct process_times times = {0};
        processes_read_times(sample.arena, *pid, &times);
        cpu_seconds += times.own_seconds + times.reaped_seconds;
        is_in_io |= times.is_in_io;
        numbers threads = processes_list_threads(sample.arena, *pid);
        vec_each (thread, threads)
            add_thread(own, &sample, *pid, *thread, &eager);
    }
    if (!sample.threads.entries) { // it has just ended
        arena_destroy(sample.arena);
        sense->due = now + longest_pause;
        return;
    }
    const struct interval interval = sum_busy(sample.arena, eager);
    sample.processors = processors_read(sample.arena);
    const double seconds = now - own->last.clock, used = fmax(0, cpu_seconds - use->cpu_seconds);
    use->seconds += seconds;
    use->cpu_seconds += used;
    use->running += fmin(seconds, used);
    use->in_io += is_in_io ? fmax(0, seconds - used) : 0;
    if (interval.threads)
        add_interval(own, &interval, seconds);
    if (own->quota)
        use->throttled =
            processors_read_throttling(sample.arena, own->quota) - own->first_throttling;
    if (interval.waited > busy_part * seconds)
        neighbour_search_step(own->arena, &own->search, now, sample.everyone, interval.cpus);
    arena_destroy(own->last.arena);
    own->last = sample;
    sense->due = now + fmin(fmax(use->seconds / 20, shortest_pause), longest_pause);
}

static const char *find_rank_mark(struct command command)
{
    const strings lists[] = {command.assignments, command.words};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each (word, lists[i])
            if (text_starts(*word, JOURNAL_VARIABLE "="))
                return *word;
    return NULL;
}

// Left to the watcher, so that the rank does not wait for it.
static void begin(struct sense *sense, double now)
{
    struct cpu_sense *own = (struct cpu_sense *)sense;
    own->rank_mark = find_rank_mark(own->start->command);
    own->use.machine = processors_name_machine(own->arena);
    own->first_processors = processors_read(own->arena);
    own->quota = processors_find_quota(own->arena);
    if (own->quota)
        own->first_throttling = processors_read_throttling(own->arena, own->quota);
    if (!processes_read_thread(own->arena, own->start->pid, own->start->pid,
                               &(struct thread_times){0}) &&
        processes_list_threads(own->arena, own->start->pid).count)
        gaps_add(own->arena, &own->use.gaps, "the use of processors",
                 "this kernel keeps no scheduler statistics");
    own->last = (struct sample){arena_create(), own->start->clock};
    sense->attend = attend;
    sense->due = own->use.gaps.count ? INFINITY : now + shortest_pause;
}

static struct processor_times times_of(processors list, int64_t number)
{
    vec_each (times, list)
        if (times->number == number)
            return *times;
    return (struct processor_times){0};
}

// A program may bind itself only once it has started, and hwloc visits every processor.
static numbers list_usual_cpus(struct arena *arena, const struct cpu_sense *own)
{
    numbers cpus = {0};
    double longest = 0;
    vec_each (seconds, own->allowed)
        longest = fmax(longest, *seconds);
    vec_each (seconds, own->allowed)
        if (*seconds > longest / 4)
            vec_push(arena, &cpus, seconds - own->allowed.items);
    return cpus;
}

static void tell(struct sense *sense, struct arena *arena, struct run_rank *news)
{
    const struct cpu_sense *own = (struct cpu_sense *)sense;
    struct cpu_use *use = news->cpu = arena_copy(arena, &own->use, sizeof own->use);
    use->cpus = list_usual_cpus(arena, own);
    use->host_cpus = (int64_t)own->last.processors.count;
    use->neighbour = own->search.found;
    vec_each (number, use->cpus) {
        const struct processor_times first = times_of(own->first_processors, *number),
                                     last = times_of(own->last.processors, *number);
        vec_push(arena, &use->busy_milliseconds, (int64_t)(1000 * (last.busy - first.busy)));
        use->stolen += last.stolen - first.stolen;
    }
}

struct sense *run_cpu_prepare(struct arena *arena, struct rank_start *start)
{
    return &ARENA_NEW(arena, struct cpu_sense, {begin, tell, -1}, arena, start,
                      .search.mark = run_errand_mark(arena, start->errand))
                ->sense;
}
