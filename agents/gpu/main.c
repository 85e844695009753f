// jobdoctor-gpu: the program that talks to the driver, so that jobdoctor itself never has to.
#include "facts/gpu_plan.h"
#include "interview.h"
#include "journal.h"

#include <stdio.h>
#include <sys/resource.h>

int main(int count, char **words)
{
    struct arena *arena = arena_create();
    struct gpu_plan plan = {0};
    if (count != 2 ||
        record_read(arena, &gpu_plan_record, text_bytes(words[1]), RECORD_EXACT, &plan)) {
        fputs("jobdoctor-gpu is for jobdoctor's own use: run `jobdoctor gpu`\n", stderr);
        arena_destroy(arena);
        return 2;
    }
    // A driver that crashes is a finding, and should leave no core file in the user's folder.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct gpu_facts facts = {&(struct driver_facts){0}};
    interview_driver(arena, plan.library, &facts);
    journal_finish(&facts);
    arena_destroy(arena);
    return 0;
}
