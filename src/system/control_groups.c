#include "system/control_groups.h"

#include "base/path.h"
#include "system/kernel_files.h"

#include <math.h>
#include <stdlib.h>

strings control_groups_list(struct arena *arena, const char *controller)
{
    strings folders = {0};
    strings lines = text_lines(arena, kernel_file_read(arena, "/proc/self/cgroup"));
    vec_each (line, lines) {
        strings fields = text_fields(arena, *line, ":");
        if (fields.count != 3 || fields.items[2][0] != '/')
            continue;
        const bool is_version_1 =
            strings_contain(text_words(arena, fields.items[1], ","), controller);
        if (!is_version_1 && *fields.items[1])
            continue;
        for (const char *group = fields.items[2];; group = path_directory(arena, group)) {
            strings_addf(arena, &folders, "/sys/fs/cgroup%s%s%s", is_version_1 ? "/" : "",
                         is_version_1 ? controller : "", group);
            if (text_equal(group, "/"))
                break;
        }
    }
    return folders;
}

// Cached files count as used, but give way.
static double spare_in(struct arena *arena, const char *folder, const char *limit_file,
                       const char *own_key)
{
    const double limit =
        strtod(kernel_file_line(arena, path_join(arena, folder, limit_file)), NULL);
    return limit > 0
               ? limit - kernel_file_value(arena, path_join(arena, folder, "memory.stat"), own_key)
               : INFINITY;
}

double control_groups_spare_memory(struct arena *arena)
{
    const double kibibytes = kernel_file_value(arena, "/proc/meminfo", "MemAvailable:");
    double spare = kibibytes > 0 ? 1024 * kibibytes : INFINITY;
    strings folders = control_groups_list(arena, "memory");
    vec_each (folder, folders)
        spare = fmin(spare, fmin(spare_in(arena, *folder, "memory.max", "anon "),
                                 spare_in(arena, *folder, "memory.limit_in_bytes", "total_rss ")));
    return spare;
}
