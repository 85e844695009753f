#include "nearness.h"

#include "system/kernel_files.h"

#include <ctype.h>
#include <stdlib.h>

// From the kernel's "0-23,48-71".
static cpu_set_t read_cpus(struct arena *arena, const char *list)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    strings ranges = text_words(arena, list, ",");
    vec_each (range, ranges) {
        char *end;
        unsigned long first = strtoul(*range, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &cpus);
    }
    return cpus;
}

cpu_set_t nearness_approach(struct arena *arena, struct gpu_card *card)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    if (sched_getaffinity(0, sizeof allowed, &allowed) || !card->bus)
        return allowed;
    char *path = text_format(arena, "/sys/bus/pci/devices/%s/local_cpulist", card->bus);
    for (char *letter = path; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *list = kernel_file_line(arena, path);
    cpu_set_t near = read_cpus(arena, list);
    CPU_AND(&near, &near, &allowed);
    if (CPU_COUNT(&near))
        sched_setaffinity(0, sizeof near, &near);
    else if (*list)
        card->near_cpus = list;
    return allowed;
}

void nearness_return(const cpu_set_t *former)
{
    if (CPU_COUNT(former))
        sched_setaffinity(0, sizeof *former, former);
}

void nearness_unbind(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    nearness_return(&all);
}
