// The part of a report that only `run` has.
#pragma once

#include "facts/record.h"
#include "report/page.h"

struct run_section {
    int64_t reserved;
};

extern const struct record_type run_section_record;

void run_section_render(struct page *page, const struct run_section *section);
