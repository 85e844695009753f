#include "inspect/run_cpu_neighbour.h"

#include "base/ranges.h"
#include "system/processes.h"
#include "system/processors.h"

void neighbour_search_step(struct arena *arena, struct neighbour_search *search, double now,
                           numbers everyone, numbers cpus)
{
    enum { LAST_STEP = 256 };
    const double least_load = 0.2;
    const int step = ++search->steps;
    const bool begins = step >= 4 && !(step & (step - 1)),
               ends = step > 4 && !((step - 1) & (step - 2));
    if (step > LAST_STEP + 1 || !(begins || ends))
        return;
    struct arena *scratch = arena_create();
    vec_each (pid, everyone) {
        struct process_times times;
        if (!processes_read_times(scratch, *pid, &times))
            continue;
        double **before = (double **)map_slot_bytes(arena, &search->cpu_seconds, pid, sizeof *pid);
        const double load =
            ends && *before ? (times.own_seconds - **before) / (now - search->clock) : 0;
        *before = arena_copy(arena, &times.own_seconds, sizeof **before);
        if (load < (search->found ? search->found->load : least_load) ||
            !numbers_overlap(cpus, processors_of_thread(scratch, *pid)) ||
            processes_descends_from(scratch, *pid, search->mark))
            continue;
        const char *name = processes_identify(arena, *pid).name;
        if (name)
            search->found = ARENA_NEW(arena, struct cpu_neighbour, *pid, name, load);
    }
    search->clock = now;
    arena_destroy(scratch);
}
