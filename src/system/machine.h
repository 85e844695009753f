// The processors, network and limits that this process has.
#pragma once

#include "base/text.h"

struct machine_limits {
    const char *cpus;             // in hexadecimal, eight processors to a byte, the lowest first
    int64_t locked_memory, stack; // in bytes; -1 if there is no limit
};

struct machine_limits machine_own_limits(struct arena *arena);
bool machine_user_is_root(void);
int64_t machine_cpu_count(void);

struct machine_address {
    const char *interface, *address, *network;
    bool is_idle; // it has no carrier
};
typedef VEC(struct machine_address) machine_addresses;

// The IPv4 addresses of the interfaces that are up, loopback aside.
machine_addresses machine_list_addresses(struct arena *arena);
// Whether a gateway leads to some particular network, and not just to everywhere.
bool machine_has_routes(void);
