// What this host's processors have been doing, and which of them a thread may use.
#pragma once

#include "base/text.h"

struct processor_times {
    int64_t number;
    double busy, stolen; // since the host started; the second went to other virtual machines
};
typedef VEC(struct processor_times) processors;

// A word that differs between kernels, and so between sets of processors. NULL if there is none.
const char *processors_name_machine(struct arena *arena);
// Those that are online.
processors processors_read(struct arena *arena);
numbers processors_of_thread(struct arena *arena, int64_t thread);

// The file in which this process's control group counts the time that its quota cost, or NULL.
const char *processors_find_quota(struct arena *arena);
double processors_read_throttling(struct arena *arena, const char *quota);
