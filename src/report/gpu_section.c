#include "report/gpu_section.h"

const struct record_type gpu_section_record =
    RECORD_TYPE(gpu_section, FIELD(gpu_section, reserved, FIELD_NUMBER));

void gpu_section_render(struct page *page, const struct gpu_section *section)
{
    (void)page;
    (void)section;
}
