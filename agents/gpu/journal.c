#include "journal.h"

#include "facts/gpu_plan.h"

#include <stdio.h>

static void write_facts(struct arena *scratch, struct gpu_facts *facts, const char *step)
{
    facts->driver->step = step;
    printf(GPU_FACTS_MARK "%s\n", record_write(scratch, &gpu_facts_record, facts, RECORD_EXACT));
    fflush(stdout);
    facts->driver->step = NULL;
    arena_destroy(scratch);
}

void journal_step(struct gpu_facts *facts, const char *format, ...)
{
    struct arena *scratch = arena_create();
    va_list arguments;
    va_start(arguments, format);
    write_facts(scratch, facts, text_vformat(scratch, format, arguments));
    va_end(arguments);
}

void journal_finish(struct gpu_facts *facts)
{
    write_facts(arena_create(), facts, NULL);
}
