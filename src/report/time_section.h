// Where the time of a run went. All times are in seconds.
#pragma once

#include "facts/record.h"
#include "report/page.h"

struct time_row {
    const char *host; // NULL in the merged row
    int64_t rank;
    double seconds;
    double computing, mpi, gpu_wait, other; // the host's side: they add up to `seconds`
    double kernels, copies, gpu_idle;       // the card's; all 0 for a rank that used none
};

// A kernel, or a call at one place, added up over the ranks.
struct time_item {
    const char *name, *at;
    int64_t count; // 0 for calls that were only sampled
    double seconds;
};
typedef VEC(struct time_item) time_items;

struct time_section {
    struct time_row *merged; // the mean of the ranks
    VEC(struct time_row) ranks;
    time_items kernels, sites; // those that took longest
    const char *gpu_source;    // "CUPTI", "NVML" or "CUPTI and NVML"; NULL if no card was used
};

extern const struct record_type time_section_record;

void time_section_render(struct page *page, const struct time_section *section);
