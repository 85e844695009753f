#include "system/machine.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

const char *machine_allowed_cpus(struct arena *arena)
{
    cpu_set_t sets[4] = {0};
    struct bytes mask = {(const unsigned char *)sets, sizeof sets};
    sched_getaffinity(0, sizeof sets, sets);
    while (mask.size && !mask.data[mask.size - 1])
        mask.size--;
    return text_hex(arena, mask);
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
                            __builtin_popcount(mask)));
    }
    freeifaddrs(first);
    return list;
}

int64_t machine_locked_memory(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY
               ? -1
               : (int64_t)limit.rlim_cur;
}
