// Why ranks that were ready to run did not: their own binding, a quota, or other processes.
#include "base/ranges.h"
#include "rules/run_speed.h"

#include <math.h>

// The ranks of one machine whose processors overlap those of one of them.
struct company {
    int64_t ranks, mpi_ranks;
    bool spans_hosts;
    double demand, used, busy; // in processors: wanted and used by these ranks, and used by anyone
};

struct crowd_case {
    const struct run_case *run;
    struct loss_draft bound, oversubscribed, housed, shared, stolen, limited;
};

static bool was_busy(const struct run_rank *rank)
{
    return rank->cpu && rank->cpu->seconds > 0 && rank->cpu->cpus.count &&
           rank->cpu->cpus.count == rank->cpu->busy_milliseconds.count;
}

static double busy_seconds(const struct cpu_use *use)
{
    double seconds = 0;
    vec_each (milliseconds, use->busy_milliseconds)
        seconds += (double)*milliseconds / 1000;
    return seconds;
}

// Next to nothing is taken from an idle processor.
double run_cpu_stolen(const struct cpu_use *use)
{
    const double at_work = (busy_seconds(use) + use->stolen) / use->seconds;
    return use->stolen / fmax(1, fmin(at_work, (double)use->cpus.count));
}

// With all the processors that it wants, a rank would still take as long as its card's work.
static double most_gain(const struct run_rank *rank)
{
    double on_card = 0;
    for (size_t i = 0; rank->gpu && i < rank->gpu->processes.count; i++)
        if (rank->gpu->processes.items[i].cards.count == 1)
            on_card = fmax(on_card, rank->gpu->processes.items[i].busy_seconds);
    return on_card > 0 ? 1 - on_card / rank->seconds : 1;
}

static struct company company_of(const struct run_case *run, run_ranks host,
                                 const struct run_rank *first)
{
    const struct cpu_use *own = first->cpu;
    struct company company = {0};
    vec_each (rank, host) {
        const struct cpu_use *use = (*rank)->cpu;
        if (!was_busy(*rank) || !numbers_overlap(use->cpus, own->cpus))
            continue;
        // One that may also run elsewhere is counted in full as a user, and in part as a rival.
        size_t common = 0;
        vec_each (cpu, use->cpus)
            common += numbers_contain(own->cpus, *cpu);
        company.ranks++;
        company.spans_hosts |= !text_equal((*rank)->host, first->host);
        company.mpi_ranks += run_case_process_of(run, *rank) != NULL;
        company.demand += use->demand / fmax(use->seconds, own->seconds) * (double)common /
                          (double)use->cpus.count;
        company.used += use->cpu_seconds / fmin(use->seconds, own->seconds);
    }
    company.busy = busy_seconds(own) / own->seconds;
    return company;
}

static size_t count_spare_cpus(struct arena *arena, run_ranks host)
{
    numbers used = {0};
    int64_t present = 0;
    vec_each (rank, host) {
        if (was_busy(*rank)) {
            vec_append(arena, &used, (*rank)->cpu->cpus);
            present = (*rank)->cpu->host_cpus;
        }
    }
    numbers_sort_unique(&used);
    return present > (int64_t)used.count ? (size_t)present - used.count : 0;
}

static const char *name_cpus(struct arena *arena, numbers cpus)
{
    return text_format(arena, "processor%s %s", text_plural(cpus.count),
                       ranges_of_numbers(arena, cpus));
}

// Threads that outnumber a whole host lose nothing by taking turns. Ranks of MPI do, as they spin.
static void judge_crowding(struct crowd_case *crowd, const struct run_rank *rank,
                           const struct company *company, double crowded, size_t spare)
{
    struct arena *arena = crowd->run->arena;
    const struct cpu_use *use = rank->cpu;
    const double cpus = (double)use->cpus.count;
    const char *who = company->ranks > 1 && crowded > use->crowded * 1.2
                          ? text_format(arena, "%lld busy ranks", (long long)company->ranks)
                          : text_format(arena, "%lld busy threads of rank %lld",
                                        (long long)use->most_threads, (long long)rank->rank);
    const double most = most_gain(rank);
    const double curable = fmin(crowded, use->seconds * (double)spare / (cpus + (double)spare));
    if (company->spans_hosts)
        loss_draft_add(crowd->run, &crowd->housed, rank, fmin(most, crowded / use->seconds),
                       "%s took turns on %s", who, name_cpus(arena, use->cpus));
    else if (curable > crowded / 2 || (spare && company->mpi_ranks <= (int64_t)use->cpus.count))
        loss_draft_add(crowd->run, &crowd->bound, rank, fmin(most, curable / use->seconds),
                       "%s took turns on %s, while the job left %zu of the host's %lld unused", who,
                       name_cpus(arena, use->cpus), spare, (long long)use->host_cpus);
    else if (company->mpi_ranks > 1)
        loss_draft_add(crowd->run, &crowd->oversubscribed, rank, fmin(most, crowded / use->seconds),
                       "%s took turns on %s, and the host has %lld", who,
                       name_cpus(arena, use->cpus), (long long)use->host_cpus);
}

static void judge_rank(struct crowd_case *crowd, run_ranks host, const struct run_rank *rank,
                       size_t spare)
{
    const struct run_case *run = crowd->run;
    const struct cpu_use *use = rank->cpu;
    const double cpus = (double)use->cpus.count;
    const double most = most_gain(rank), stolen = run_cpu_stolen(use) / use->seconds;
    loss_draft_add(run, &crowd->stolen, rank, fmin(most, stolen * use->running / use->seconds),
                   "the hypervisor gave %.0f%% of the busy time of %s to other virtual machines",
                   100 * stolen, name_cpus(run->arena, use->cpus));
    if (!loss_is_noticed(use->lost / use->seconds))
        return;
    const struct company company = company_of(run, host, rank);
    const double among_ranks =
        company.demand > cpus ? use->seconds * (1 - cpus / company.demand) : 0;
    const double crowded = fmin(use->lost, fmax(use->crowded, among_ranks));
    const double throttled = fmin(use->lost, use->throttled);
    judge_crowding(crowd, rank, &company, crowded, spare);
    loss_draft_add(
        run, &crowd->limited, rank, fmin(most, throttled / use->seconds),
        "rank %lld used %.1f processors, and its threads were held back for %.1f s in all",
        (long long)rank->rank, use->cpu_seconds / use->seconds, use->throttled);

    // What the crowd does not explain is put down to others only as far as they were seen to run.
    const double foreign = fmax(0, company.busy - company.used);
    const double beyond = fmax(0, use->lost - fmax(crowded, throttled)) /
                          fmax(use->seconds - crowded, use->seconds / 100);
    const struct cpu_neighbour *neighbour = use->neighbour;
    loss_draft_add(run, &crowd->shared, rank,
                   fmin(fmin(most, beyond), foreign / fmin(cpus, fmax(company.demand, 1))),
                   "rank %lld waited %.1f s for %s, where other processes used %.1f%s",
                   (long long)rank->rank, use->lost, name_cpus(run->arena, use->cpus), foreign,
                   neighbour ? text_format(run->arena, "; the busiest was %s (process %lld)",
                                           neighbour->name, (long long)neighbour->pid)
                             : "");
}

void run_cpu_judge(const struct run_case *run)
{
    struct crowd_case crowd = {run};
    const run_hosts hosts = run_case_machines(run);
    vec_each (host, hosts) {
        const size_t spare = count_spare_cpus(run->arena, *host);
        vec_each (rank, *host)
            if (was_busy(*rank))
                judge_rank(&crowd, *host, *rank, spare);
    }
    struct finding *finding = loss_draft_report(
        run, &crowd.bound, CODE_CPU_BINDING, BLAME_LAUNCH, "work is crowded on too few processors",
        "give each rank a processor for each thread (--map-by slot:PE=N, -bind-to "
        "core:N, --cpus-per-task=N), or do not bind it");
    run_case_offer(run, finding, run->facts->cures.unbound);
    finding =
        loss_draft_report(run, &crowd.oversubscribed, CODE_CPU_OVERSUBSCRIBED, BLAME_LAUNCH,
                          "ranks wait for each other's processors",
                          "put fewer ranks or threads on each host (--map-by ppr:N:node, -ppn N, "
                          "--ntasks-per-node=N)");
    if (finding && run->facts->may_oversubscribe)
        finding->severity = SEVERITY_NOTE;
    // Whoever made such hosts knows of it.
    finding = loss_draft_report(run, &crowd.housed, CODE_CPU_OVERSUBSCRIBED, BLAME_MACHINE,
                                "the hosts are containers that share one machine's processors",
                                "give each host processors of its own");
    if (finding)
        finding->severity = SEVERITY_NOTE;
    loss_draft_report(run, &crowd.limited, CODE_CPU_QUOTA, BLAME_LAUNCH,
                      "a control group's quota holds the job back",
                      "raise the quota (docker --cpus, a pod's CPU limit), or use fewer threads");
    loss_draft_report(
        run, &crowd.shared, CODE_CPU_SHARED, BLAME_MACHINE,
        "other processes take the job's processors",
        "use a host of your own (srun --exclusive), or wait for the other work to end");
    loss_draft_report(run, &crowd.stolen, CODE_CPU_SHARED, BLAME_MACHINE,
                      "other virtual machines take the job's processors",
                      "use a machine with dedicated processors");
}
