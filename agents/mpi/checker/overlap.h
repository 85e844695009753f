// Whether large nonblocking messages move while the program computes. Only these read the clock.
#pragma once

#include "checker/buffers.h"

enum { SMALLEST_TIMED_MESSAGE = 256 << 10, OVERLAP_PROBES = 4 };

// A large receive that is pending.
struct passage {
    double posted_at, arrived_at; // the first is 0 for any other operation
    uint64_t turns;
    uint64_t probes[OVERLAP_PROBES]; // words of its buffer, as they were
};

// One call that waits for requests.
struct overlap_wait {
    double began_at; // 0 unless it has a passage
    bool has_moved, was_seen_idle, was_tended;
    double lost, computed;
    int64_t bytes;
    const struct site *posted;
};

void overlap_prepare(void);
void passage_begin(struct passage *passage, const struct hold *hold);
// Before the wait, and after it. `sent_at` is 0 if it is not known.
void passage_await(struct passage *passage, const struct hold *hold, struct overlap_wait *wait);
void passage_arrive(struct passage *passage, const struct hold *hold, double now,
                    struct overlap_wait *wait);
void passage_end(const struct passage *passage, const struct site *posted, int64_t bytes,
                 double sent_at, struct overlap_wait *wait);
void overlap_wait_end(const struct overlap_wait *wait, struct site *site);
