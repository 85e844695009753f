// The agents of one host wait for each other. An agent's claim to read the files for its peers
// lasts only while it lives, and a launcher may start the last rank long after the first.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct roll_call {
    int socket;        // negative if there is nobody to wait for
    int64_t absentees; // for the first agent, which counts the others
};

// Says that this agent, one of `count` on its host, has made its claim or found it taken.
struct roll_call roll_call_answer(const char *name, int64_t count);

// Returns once all have answered, or none has for a while.
void roll_call_await(struct roll_call call, bool holds_claim);
