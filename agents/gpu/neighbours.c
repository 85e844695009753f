#include "neighbours.h"

#include "system/processes.h"

#include <pwd.h>
#include <unistd.h>

enum { MOST_PROCESSES = 256 };

nvml_processes neighbours_list(struct arena *arena, nvml_card card)
{
    nvml_processes all = {0};
    for (int is_graphics = 0; is_graphics < 2; is_graphics++) {
        struct nvml_process found[MOST_PROCESSES];
        unsigned count = MOST_PROCESSES;
        if ((is_graphics ? nvml.graphics_processes : nvml.compute_processes)(card, &count, found))
            continue;
        for (unsigned i = 0; i < count && i < MOST_PROCESSES; i++)
            vec_push(arena, &all, found[i]);
    }
    return all;
}

struct neighbours neighbours_before(struct arena *arena, nvml_card card)
{
    struct neighbours neighbours = {card};
    nvml_processes present = neighbours_list(arena, card);
    vec_each (process, present)
        vec_push(arena, &neighbours.earlier, process->pid);
    return neighbours;
}

void neighbour_identify(struct arena *arena, struct gpu_neighbour *neighbour)
{
    const struct process_identity identity = processes_identify(arena, neighbour->pid);
    const struct passwd *owner = identity.name ? getpwuid((uid_t)identity.user) : NULL;
    neighbour->user = owner ? text_copy(arena, owner->pw_name) : NULL;
    neighbour->name = identity.name;
    neighbour->rank = identity.rank;
}

static bool was_earlier(const struct neighbours *neighbours, int64_t pid)
{
    vec_each (earlier, neighbours->earlier)
        if (*earlier == pid)
            return true;
    return false;
}

static bool is_listed(const struct gpu_health *health, int64_t pid)
{
    vec_each (neighbour, health->neighbours)
        if (neighbour->pid == pid)
            return true;
    return false;
}

void neighbours_update(struct arena *arena, const struct neighbours *neighbours,
                       struct gpu_health *health)
{
    nvml_processes present = neighbours_list(arena, neighbours->card);
    // In a container NVML gives the host's process IDs. They say nothing about this /proc, and any
    // newcomer may be this very process.
    bool has_own_ids = false;
    vec_each (process, present)
        has_own_ids |= process->pid == (unsigned)getpid() && !was_earlier(neighbours, process->pid);
    vec_each (process, present) {
        bool is_new = !was_earlier(neighbours, process->pid);
        if ((has_own_ids ? process->pid == (unsigned)getpid() : is_new) ||
            is_listed(health, process->pid))
            continue;
        struct gpu_neighbour *neighbour =
            vec_add(arena, &health->neighbours, process->pid,
                    process->memory_bytes == UINT64_MAX ? 0 : (int64_t)process->memory_bytes,
                    .is_new = is_new);
        if (has_own_ids)
            neighbour_identify(arena, neighbour);
    }
}
