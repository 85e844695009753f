#include "system/host.h"

#include "system/run_socket.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

strings host_arguments(struct arena *arena, int count, char **words)
{
    (void)arena;
    return (strings){(const char **)words, (size_t)count, 0};
}

strings host_environment(void)
{
    strings environment = {.items = (const char **)environ};
    while (environ[environment.count])
        environment.count++;
    return environment;
}

const char *host_name(struct arena *arena)
{
    struct utsname system;
    return uname(&system) == 0 ? text_copy(arena, system.nodename) : "localhost";
}

const char *host_own_path(struct arena *arena)
{
    char path[PATH_MAX];
    if (realpath("/proc/self/exe", path))
        return text_copy(arena, path);
    // An agent that was sent along has no name left.
    return access("/proc/self/exe", X_OK) ? NULL
                                          : text_format(arena, "/proc/%d/exe", (int)getpid());
}

double host_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

uint32_t host_unique_number(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint32_t)now.tv_nsec ^ (uint32_t)getpid() << 12;
}

size_t host_resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    const char *pages = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return pages ? strtoul(pages, NULL, 10) * (size_t)getpagesize() : 0;
}

bool host_emulates(struct arena *arena, const char *architecture)
{
    return access(text_format(arena, "/proc/sys/fs/binfmt_misc/qemu-%s", architecture), F_OK) == 0;
}

bool host_claim(const char *name)
{
    return socket_claim("jobdoctor", name) >= 0 || errno != EADDRINUSE;
}

void host_limit_own_life(double seconds)
{
    alarm((unsigned)seconds + 1);
}
