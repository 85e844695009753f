// For the probe's own files: the launches of one probe.
#pragma once

#include "launch/attempt.h"

// A host that has not answered, and is therefore asked alone.
struct suspect {
    const char *host;
    numbers segments;
    bool is_control; // the local host, asked only to see that the launcher works at all
    struct attempt *attempt;
};

struct inquiry {
    struct probe probe; // its deadline is that for answers
    struct children *group;
    double grace; // the time after that, for ending the launchers
    struct attempt *whole;
    VEC(struct suspect) suspects;
};

// In blame.c.
void inquiry_list_suspects(struct inquiry *inquiry);
void inquiry_blame(const struct inquiry *inquiry, struct survey *survey);
