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
    double percent;      // of the expected speed
    const char *basis;   // where `expected` comes from, or why there is none
    double baseline;     // what an earlier run measured
    double flops, bytes; // what a workload does in the `measured` microseconds
};

struct gpu_table {
    const char *host, *name, *bus;
    int64_t number;
    strings about;
    VEC(struct gpu_row) results;
    double peak_flops, peak_bytes; // a second: the limits of its fp32 units and its memory
};

struct gpu_section {
    VEC(struct gpu_table) cards;
};

typedef VEC(const struct gpu_table *) gpu_tables;

// A few cards in trouble and one sound card of each model are shown whole.
struct gpu_selection {
    gpu_tables whole, others; // those in trouble first
};

extern const struct record_type gpu_section_record;
extern const char *const gpu_verdict_names[];

struct gpu_selection gpu_section_select(struct arena *arena, const struct gpu_section *section);
const char *gpu_table_title(struct arena *arena, const struct gpu_table *table);
// Its worst result: "fp32 is low", "at least 98% of expected".
const char *gpu_table_brief(struct arena *arena, const struct gpu_table *table);
// Where the expected figures come from, a line for each basis.
strings gpu_table_bases(struct arena *arena, const struct gpu_table *table);

// "3,087 GB/s"
const char *gpu_quantity(struct arena *arena, double value, const char *unit);
void gpu_section_render(struct page *page, const struct gpu_section *section);
