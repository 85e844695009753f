// A few ranks that work on while the others wait for them. Ranks with other roles are not compared.
#include "base/ranges.h"
#include "rules/run_speed.h"

#include <math.h>
#include <stdlib.h>

struct pace {
    const struct run_news *seen;
    double busy;   // seconds outside MPI
    double waited; // in calls that the slowest rank makes too, or for its end
    const struct mpi_site_time *longest_wait;
    bool is_alike; // it calls MPI from the same places as the slowest
};
typedef VEC(struct pace) paces;

struct race {
    double seconds;
    paces slow, waiting; // each with the busiest first
};

static int by_busy(const void *a, const void *b)
{
    const double first = ((const struct pace *)a)->busy, second = ((const struct pace *)b)->busy;
    return (first < second) - (first > second);
}

static bool mostly_passes_messages(const struct mpi_timing *timing)
{
    int64_t balance = 0;
    vec_each (site, timing->sites) {
        if (text_matches(site->call, "MPI_*[Ss]end* MPI_*[Rr]ecv* MPI_Start*"))
            balance += site->calls;
        else if (text_matches(site->call,
                              "MPI_*[Rr]educe* MPI_*[Bb]arrier MPI_*[Bb]cast* MPI_All*"))
            balance -= 2 * site->calls;
    }
    return balance > 0;
}

// Data enters at one rank and leaves at another, and the ranks do not keep in step.
static bool is_pipeline(paces all)
{
    bool has_source = false, has_sink = false;
    vec_each (pace, all) {
        const struct mpi_timing *timing = pace->seen->timing;
        if (timing->has_sent != timing->has_received && mostly_passes_messages(timing))
            *(timing->has_sent ? &has_source : &has_sink) = true;
    }
    return has_source && has_sink;
}

static const struct mpi_site_time **site_slot(struct arena *arena, struct map *sites,
                                              const struct mpi_site_time *site)
{
    return (const struct mpi_site_time **)map_slot_bytes(arena, sites, &site->place,
                                                         sizeof site->place);
}

static void compare(struct arena *arena, struct pace *pace, struct map *slowest_sites,
                    double seconds)
{
    const struct mpi_timing *timing = pace->seen->timing;
    pace->is_alike = true;
    pace->waited = pace->seen->phase >= PHASE_FINALIZING ? seconds - timing->span : 0;
    vec_each (site, timing->sites) {
        const struct mpi_site_time *twin = *site_slot(arena, slowest_sites, site);
        pace->is_alike &= twin != NULL;
        if (!twin)
            continue;
        pace->waited += fmax(site->seconds - twin->seconds, 0);
        if (site->seconds > (pace->longest_wait ? pace->longest_wait->seconds : 0))
            pace->longest_wait = site;
    }
}

static struct race race_of(struct arena *arena, run_processes ranks)
{
    struct race race = {0};
    paces all = {0};
    vec_each (rank, ranks) {
        // One thread may wait in MPI for good, while the others work.
        if (!*rank || !(*rank)->seen.timing || (*rank)->seen.has_many_callers)
            return race;
        race.seconds = fmax(race.seconds, (*rank)->seen.timing->span);
        vec_add(arena, &all, &(*rank)->seen);
    }
    if (all.count < 2 || is_pipeline(all))
        return race;
    vec_each (pace, all)
        pace->busy = pace->seen->timing->span - pace->seen->timing->seconds;
    qsort(all.items, all.count, sizeof *all.items, by_busy);
    const double most = all.items[0].busy, usual = all.items[all.count / 2].busy;
    struct map slowest_sites = {0};
    vec_each (site, all.items[0].seen->timing->sites)
        *site_slot(arena, &slowest_sites, site) = site;
    bool are_servants = true;
    vec_each (pace, all) {
        compare(arena, pace, &slowest_sites, race.seconds);
        if (pace->busy > (most + usual) / 2) {
            vec_push(arena, &race.slow, *pace);
        } else if (pace->waited > (most - usual) / 2) {
            vec_push(arena, &race.waiting, *pace);
            are_servants &= !pace->is_alike && pace->busy < most / 4;
        }
    }
    const size_t slow = race.slow.count, waiting = race.waiting.count;
    if (waiting < slow + are_servants || 2 * waiting < all.count - slow)
        race.slow.count = 0;
    return race;
}

static bool has_rank(numbers ranks, paces among)
{
    vec_each (pace, among)
        if (numbers_contain(ranks, pace->seen->rank))
            return true;
    return false;
}

// What the slowest rank did not spend on its own processor, in seconds.
struct delays {
    double starved, in_io, on_card;
};

static struct delays delays_of(const struct run_case *run, const struct run_news *slowest)
{
    struct delays delays = {0};
    vec_each (rank, run->facts->ranks) {
        const struct cpu_use *cpu = (*rank)->cpu;
        if ((*rank)->rank != slowest->rank || !text_equal((*rank)->host, slowest->host))
            continue;
        if (cpu) {
            delays.starved = cpu->lost + run_cpu_stolen(cpu);
            delays.in_io = cpu->in_io;
        }
        if ((*rank)->gpu)
            vec_each (trace, (*rank)->gpu->processes)
                delays.on_card += trace->waiting_seconds;
    }
    return delays;
}

// One that says why those ranks are slow. A little starvation does not explain a large delay.
static struct finding *cause_of(const struct run_case *run, const struct race *race,
                                bool is_starved)
{
    vec_each (finding, run->report->findings)
        if (finding->share > 0 && has_rank(finding->ranks, race->slow) &&
            (is_starved || !text_starts(finding->code, "cpu-")) &&
            (finding->blame != BLAME_APPLICATION || !has_rank(finding->ranks, race->waiting)))
            return finding;
    return NULL;
}

static bool are_whole_hosts(struct arena *arena, const struct race *race)
{
    struct map slow_hosts = {0};
    vec_each (pace, race->slow)
        map_mark(arena, &slow_hosts, pace->seen->host);
    vec_each (pace, race->waiting)
        if (map_get(&slow_hosts, pace->seen->host))
            return false;
    return true;
}

struct diagnosis {
    enum blame blame;
    const char *evidence, *cure;
};

static struct diagnosis diagnose(const struct run_case *run, const struct race *race,
                                 struct loss loss, struct delays delays)
{
    struct arena *arena = run->arena;
    const struct run_news *slowest = race->slow.items[0].seen;
    if (delays.starved > loss.seconds / 2)
        return (struct diagnosis){
            BLAME_UNKNOWN,
            text_format(arena, "rank %lld was ready to run, and had no processor, for %.1f s",
                        (long long)slowest->rank, delays.starved),
            "look for other work on its processors, and at how the ranks are bound"};
    if (delays.in_io > loss.seconds / 2)
        return (struct diagnosis){BLAME_UNKNOWN,
                                  text_format(arena, "rank %lld waited about %.1f s for I/O",
                                              (long long)slowest->rank, delays.in_io),
                                  "time its reads and writes alone: either the file system is "
                                  "slow, or that rank moves too much"};
    if (are_whole_hosts(arena, race))
        return (struct diagnosis){
            BLAME_UNKNOWN, "no rank that waits shares a host with a slow one",
            "run again with the hosts in another order: if the same host is slow, it is the "
            "machine, and if the same ranks are, they have more work"};
    if (delays.on_card > loss.seconds / 2)
        return (struct diagnosis){
            BLAME_UNKNOWN,
            text_format(arena, "rank %lld waited %.1f s for its card", (long long)slowest->rank,
                        delays.on_card),
            "run again with CUDA_VISIBLE_DEVICES in another order: if the same card is slow, it "
            "is the machine, and if the same ranks are, they have more work"};
    return (struct diagnosis){BLAME_APPLICATION, "other ranks on the same host kept pace",
                              "divide the work more evenly among the ranks"};
}

static numbers numbers_of(struct arena *arena, paces list)
{
    numbers ranks = {0};
    vec_each (pace, list)
        vec_push(arena, &ranks, pace->seen->rank);
    return ranks;
}

void mpi_slow_rank_judge(const struct run_case *run, run_processes ranks)
{
    struct arena *arena = run->arena;
    const struct race race = race_of(arena, ranks);
    if (!race.slow.count)
        return;
    const struct pace *slowest = race.slow.items,
                      *usual = &race.waiting.items[(race.waiting.count - 1) / 2];
    struct loss loss = {CODE_SLOW_RANK,
                        .headline = race.slow.count > 1 ? "slow ranks hold up the others"
                                                        : "one slow rank holds up the others",
                        .seconds = fmin(slowest->busy - usual->busy, usual->waited),
                        .ranks = numbers_of(arena, race.slow)};
    loss.share = loss.seconds / race.seconds;
    if (!loss_matters(loss.share, loss.seconds))
        return;
    vec_each (pace, race.slow)
        vec_push(arena, &loss.hosts, pace->seen->host);
    const struct delays delays = delays_of(run, slowest->seen);
    const struct diagnosis diagnosis = diagnose(run, &race, loss, delays);
    struct finding *cause = cause_of(run, &race, delays.starved > loss.seconds / 2);
    loss.blame = diagnosis.blame;
    struct finding *finding = cause ? cause : run_case_add_loss(run, loss, diagnosis.cure);
    numbers waiting = numbers_of(arena, race.waiting);
    strings_addf(arena, &finding->evidence,
                 "rank %lld spent %.1f s of %.1f outside MPI; %s spent about %.1f s, and waited "
                 "%.1f s for it",
                 (long long)slowest->seen->rank, slowest->busy, race.seconds,
                 ranks_phrase(arena, &waiting), usual->busy, loss.seconds);
    if (!cause)
        vec_push(arena, &finding->evidence, diagnosis.evidence);
    if (usual->longest_wait && usual->longest_wait->seconds > loss.seconds / 4)
        run_case_locate(run, finding, usual->longest_wait->place,
                        text_format(arena, "the others wait in %s", usual->longest_wait->call));
}
