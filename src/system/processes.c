#include "system/processes.h"

#include "base/ranges.h"
#include "system/kernel_files.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path_of(struct arena *arena, int64_t pid, const char *name)
{
    return text_format(arena, "/proc/%lld/%s", (long long)pid, name);
}

static numbers list_numbered(struct arena *arena, const char *path)
{
    numbers list = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int64_t number = strtoll(entry->d_name, NULL, 10);
        if (number > 0)
            vec_push(arena, &list, number);
    }
    if (folder)
        closedir(folder);
    numbers_sort_unique(&list);
    return list;
}

numbers processes_list(struct arena *arena)
{
    return list_numbered(arena, "/proc");
}

numbers processes_list_threads(struct arena *arena, int64_t pid)
{
    return list_numbered(arena, path_of(arena, pid, "task"));
}

bool processes_read_times(struct arena *arena, int64_t pid, struct process_times *times)
{
    enum { PARENT = 1, USER = 11, SYSTEM, REAPED_USER, REAPED_SYSTEM, NEEDED };
    // The name before it may hold anything.
    const char *end_of_name =
        strrchr((const char *)kernel_file_read(arena, path_of(arena, pid, "stat")).data, ')');
    strings fields = text_words(arena, end_of_name ? end_of_name + 1 : NULL, " ");
    if (fields.count < NEEDED)
        return false;
    const double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
    const char **field = fields.items;
    *times = (struct process_times){
        strtoll(field[PARENT], NULL, 10),
        tick * (strtod(field[USER], NULL) + strtod(field[SYSTEM], NULL)),
        tick * (strtod(field[REAPED_USER], NULL) + strtod(field[REAPED_SYSTEM], NULL)),
        *field[0] == 'D'};
    return true;
}

bool processes_read_thread(struct arena *arena, int64_t pid, int64_t thread,
                           struct thread_times *times)
{
    const char *line = kernel_file_line(
        arena, path_of(arena, pid, text_format(arena, "task/%lld/schedstat", (long long)thread)));
    char *rest;
    times->ran = strtod(line, &rest) / 1e9;
    times->waited = strtod(rest, NULL) / 1e9;
    return *line;
}

// Only its owner may read a process's environment.
static const char *find_variable(struct arena *arena, int64_t pid, strings prefixes)
{
    struct bytes environment = kernel_file_read(arena, path_of(arena, pid, "environ"));
    vec_each (prefix, prefixes) {
        const char *entry;
        for (size_t at = 0; (entry = bytes_string(environment, at)); at += strlen(entry) + 1)
            if (text_starts(entry, *prefix))
                return text_after(entry, *prefix);
    }
    return NULL;
}

struct process_identity processes_identify(struct arena *arena, int64_t pid)
{
    struct stat info;
    if (stat(path_of(arena, pid, ""), &info))
        return (struct process_identity){.user = -1};
    return (struct process_identity){
        kernel_file_line(arena, path_of(arena, pid, "comm")), info.st_uid,
        find_variable(
            arena, pid,
            STRINGS("OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK=", "SLURM_PROCID="))};
}

// A process that sets its title writes over its environment, so its ancestors are asked too.
bool processes_descends_from(struct arena *arena, int64_t pid, const char *prefix)
{
    for (struct process_times times; pid > 1 && processes_read_times(arena, pid, &times);
         pid = times.parent)
        if (find_variable(arena, pid, STRINGS(prefix)))
            return true;
    return false;
}
