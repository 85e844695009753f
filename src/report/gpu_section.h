// The part of a report that only `gpu` has.
#pragma once

#include "facts/record.h"
#include "report/page.h"

struct gpu_section {
    int64_t reserved;
};

extern const struct record_type gpu_section_record;

void gpu_section_render(struct page *page, const struct gpu_section *section);
