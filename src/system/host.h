// This process and the machine that it runs on.
#pragma once

#include "base/text.h"

// From what main was given.
strings host_arguments(struct arena *arena, int count, char **words);
strings host_environment(void);
const char *host_name(struct arena *arena);
// The absolute path of the running jobdoctor, or NULL.
const char *host_own_path(struct arena *arena);
// Seconds on a clock that only moves forward.
double host_clock(void);
// Unlikely to repeat, but no secret.
uint32_t host_unique_number(void);
size_t host_resident_bytes(void);

// Whether the kernel hands programs for this architecture ("aarch64") to an emulator.
bool host_emulates(struct arena *arena, const char *architecture);

// True for the first caller on this host to use `name`, for as long as that process lives.
bool host_claim(const char *name);

// The kernel ends this process after `seconds`.
void host_limit_own_life(double seconds);
