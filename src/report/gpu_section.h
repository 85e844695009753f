// The part of a report that only `gpu` has: a table of results for each card.
#pragma once

#include "facts/record.h"
#include "report/page.h"

enum gpu_verdict {
    GPU_CORRECT, // its output was right, and there is nothing to judge its speed by
    GPU_OK,
    GPU_LOW,
    GPU_WRONG,
};

// A number is 0 where there is none.
struct gpu_row {
    const char *name, *detail;
    enum gpu_verdict verdict;
    const char *unit;
    double measured, expected;
    double percent;    // of the expected speed
    const char *basis; // where `expected` comes from, or why there is none
    double baseline;   // what an earlier run measured
};

struct gpu_table {
    const char *host, *name, *bus;
    int64_t number;
    strings about;
    VEC(struct gpu_row) results;
};

struct gpu_section {
    VEC(struct gpu_table) cards;
};

extern const struct record_type gpu_section_record;

// "3,087 GB/s"
const char *gpu_quantity(struct arena *arena, double value, const char *unit);
void gpu_section_render(struct page *page, const struct gpu_section *section);
