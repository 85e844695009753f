#include "neighbours.h"

#include "kernel_files.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PROCESSES = 256 };

typedef VEC(struct nvml_process) processes;

static processes list_processes(struct arena *arena, nvml_card card)
{
    processes all = {0};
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
    processes present = list_processes(arena, card);
    vec_each (process, present)
        vec_push(arena, &neighbours.earlier, process->pid);
    return neighbours;
}

// Only the process's owner may read its environment. Nothing else is taken from it.
static const char *read_rank(struct arena *arena, const char *folder)
{
    struct bytes environment = kernel_file_read(arena, text_format(arena, "%s/environ", folder));
    strings prefixes = STRINGS("OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK=", "SLURM_PROCID=");
    vec_each (prefix, prefixes) {
        const char *entry;
        for (size_t at = 0; (entry = bytes_string(environment, at)); at += strlen(entry) + 1)
            if (text_starts(entry, *prefix))
                return text_after(entry, *prefix);
    }
    return NULL;
}

// Its name but not its arguments, which may hold secrets.
static void identify(struct arena *arena, struct gpu_neighbour *neighbour)
{
    const char *folder = text_format(arena, "/proc/%lld", (long long)neighbour->pid);
    struct stat info;
    if (stat(folder, &info))
        return;
    const struct passwd *owner = getpwuid(info.st_uid);
    neighbour->user = owner ? text_copy(arena, owner->pw_name) : NULL;
    neighbour->name = kernel_file_line(arena, text_format(arena, "%s/comm", folder));
    neighbour->rank = read_rank(arena, folder);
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
    processes present = list_processes(arena, neighbours->card);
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
            identify(arena, neighbour);
    }
}
