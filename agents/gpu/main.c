// jobdoctor-gpu: the program that talks to the driver, so that jobdoctor itself never has to.
#include "examination.h"
#include "interview.h"
#include "journal.h"
#include "vigil.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static void follow(struct arena *arena, const struct gpu_plan *plan, struct gpu_facts *facts)
{
    facts->launch_blocking = getenv("CUDA_LAUNCH_BLOCKING");
#ifdef HAS_KERNELS
    facts->has_kernels = true;
    facts->refusal = examination_refusal(arena, plan);
#endif
    if (!facts->refusal)
        interview_driver(arena, plan->library, facts);
#ifdef HAS_KERNELS
    if (plan->measures && facts->driver->cards.count)
        examination_run(arena, plan, facts);
#endif
}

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
    if (plan.watch_mark) {
        vigil_keep(arena, &plan);
    } else {
        struct gpu_facts facts = {&(struct driver_facts){0}};
        follow(arena, &plan, &facts);
        journal_finish(&facts);
    }
    arena_destroy(arena);
    return 0;
}
