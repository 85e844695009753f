#include "inspect/gpu_errand.h"

#include "inspect/gpu_probe.h"
#include "system/host.h"

// Messages about the launch call the agent by the first word.
strings gpu_errand_words(struct arena *arena, const struct gpu_plan *plan)
{
    strings words = {0};
    vec_push(arena, &words, "jobdoctor");
    vec_push(arena, &words, record_write(arena, &gpu_plan_record, plan, RECORD_EXACT));
    return words;
}

struct gpu_facts *gpu_errand_run(struct arena *arena, const struct errand *errand)
{
    struct gpu_plan plan = {0};
    if (record_read(arena, &gpu_plan_record, text_bytes(vec_last(errand->words)), RECORD_EXACT,
                    &plan))
        return NULL;
    plan.team = errand->token;
    // At half time the hosts that have not answered get a second agent, which must not meet this
    // one.
    return gpu_probe_run(arena, &plan, host_environment(), host_clock() + errand->seconds * 0.4,
                         NULL);
}
