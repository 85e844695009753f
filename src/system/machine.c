#include "system/machine.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static int64_t limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY ? -1
                                                                          : (int64_t)limit.rlim_cur;
}

struct machine_limits machine_own_limits(struct arena *arena)
{
    cpu_set_t sets[4] = {0};
    struct bytes mask = {(const unsigned char *)sets, sizeof sets};
    sched_getaffinity(0, sizeof sets, sets);
    while (mask.size && !mask.data[mask.size - 1])
        mask.size--;
    return (struct machine_limits){text_hex(arena, mask), limit_on(RLIMIT_MEMLOCK),
                                   limit_on(RLIMIT_STACK)};
}

bool machine_user_is_root(void)
{
    return geteuid() == 0;
}

int64_t machine_cpu_count(void)
{
    return sysconf(_SC_NPROCESSORS_ONLN);
}

static const char *spell_address(struct arena *arena, in_addr_t address)
{
    return inet_ntop(AF_INET, &address, arena_alloc(arena, INET_ADDRSTRLEN), INET_ADDRSTRLEN);
}

machine_addresses machine_list_addresses(struct arena *arena)
{
    machine_addresses list = {0};
    struct ifaddrs *first;
    if (getifaddrs(&first))
        return list;
    for (const struct ifaddrs *entry = first; entry; entry = entry->ifa_next) {
        if (!entry->ifa_addr || !entry->ifa_netmask || entry->ifa_addr->sa_family != AF_INET ||
            (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        in_addr_t address = ((const struct sockaddr_in *)entry->ifa_addr)->sin_addr.s_addr;
        in_addr_t mask = ((const struct sockaddr_in *)entry->ifa_netmask)->sin_addr.s_addr;
        vec_add(arena, &list, text_copy(arena, entry->ifa_name), spell_address(arena, address),
                text_format(arena, "%s/%d", spell_address(arena, address & mask),
                            __builtin_popcount(mask)),
                !(entry->ifa_flags & IFF_RUNNING));
    }
    freeifaddrs(first);
    return list;
}

bool machine_has_routes(void)
{
    FILE *table = fopen("/proc/net/route", "re");
    char line[256], gateway[16], mask[16];
    bool has_route = false;
    while (table && !has_route && fgets(line, sizeof line, table))
        has_route = sscanf(line, "%*s %*s %15s %*s %*s %*s %*s %15s", gateway, mask) == 2 &&
                    !text_among(gateway, "Gateway 00000000") &&
                    !text_among(mask, "00000000 FFFFFFFF");
    if (table)
        fclose(table);
    return has_route;
}
