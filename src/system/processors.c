#include "system/processors.h"

#include "base/path.h"
#include "system/control_groups.h"
#include "system/kernel_files.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

const char *processors_name_machine(struct arena *arena)
{
    const char *id = kernel_file_line(arena, "/proc/sys/kernel/random/boot_id");
    return *id ? id : NULL;
}

processors processors_read(struct arena *arena)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, HARD_IRQ, SOFT_IRQ, STOLEN, COLUMNS };
    const double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
    processors list = {0};
    strings lines = text_lines(arena, kernel_file_read(arena, "/proc/stat"));
    vec_each (line, lines) {
        const char *name = text_after(*line, "cpu");
        if (!name || *name == ' ')
            continue;
        char *rest;
        const int64_t number = strtoll(name, &rest, 10);
        double spent[COLUMNS];
        for (int column = 0; column < COLUMNS; column++)
            spent[column] = tick * strtod(rest, &rest);
        // Interrupts are left out: the job's own traffic raises them.
        vec_add(arena, &list, number, spent[USER] + spent[NICE] + spent[SYSTEM], spent[STOLEN]);
    }
    return list;
}

numbers processors_of_thread(struct arena *arena, int64_t thread)
{
    cpu_set_t sets[4] = {0};
    numbers list = {0};
    sched_getaffinity((pid_t)thread, sizeof sets, sets);
    const size_t count = (size_t)CPU_COUNT_S(sizeof sets, sets);
    for (size_t number = 0; list.count < count; number++)
        if (CPU_ISSET_S(number, sizeof sets, sets))
            vec_push(arena, &list, (int64_t)number);
    return list;
}

static bool has_quota(struct arena *arena, const char *folder)
{
    return strtod(kernel_file_line(arena, path_join(arena, folder, "cpu.max")), NULL) > 0 ||
           strtod(kernel_file_line(arena, path_join(arena, folder, "cpu.cfs_quota_us")), NULL) > 0;
}

const char *processors_find_quota(struct arena *arena)
{
    strings folders = control_groups_list(arena, "cpu");
    vec_each (folder, folders)
        if (has_quota(arena, *folder))
            return path_join(arena, *folder, "cpu.stat");
    return NULL;
}

// Each version of control groups has one of the two.
double processors_read_throttling(struct arena *arena, const char *quota)
{
    return kernel_file_value(arena, quota, "throttled_usec ") / 1e6 +
           kernel_file_value(arena, quota, "throttled_time ") / 1e9;
}
