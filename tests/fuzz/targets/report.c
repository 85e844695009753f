// A saved report, through every renderer.
#include "records.h"
#include "render.h"

const struct record_type *fuzzed_record(void)
{
    return &report_record;
}

void fuzz(struct arena *arena, struct bytes input)
{
    struct report report = {0};
    if (!report_from_json(arena, input, &report))
        render_all(arena, &report);
}
