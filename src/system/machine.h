// The processors, network and limits that this process has.
#pragma once

#include "base/text.h"

// In hexadecimal, eight processors to a byte, the lowest first.
const char *machine_allowed_cpus(struct arena *arena);
int64_t machine_cpu_count(void);

struct machine_address {
    const char *interface, *address, *network;
};
typedef VEC(struct machine_address) machine_addresses;

// The IPv4 addresses of the interfaces that are up, loopback aside.
machine_addresses machine_list_addresses(struct arena *arena);

// In bytes; -1 if there is no limit.
int64_t machine_locked_memory(void);
