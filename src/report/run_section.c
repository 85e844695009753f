#include "report/run_section.h"

const struct record_type run_section_record =
    RECORD_TYPE(run_section, FIELD(run_section, reserved, FIELD_NUMBER));

void run_section_render(struct page *page, const struct run_section *section)
{
    (void)page;
    (void)section;
}
