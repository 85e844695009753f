#include "inspect/run_recheck.h"

enum { LOADER_STATUS = 127 };

static bool has_lost_news(const struct run_facts *facts)
{
    int64_t size = 1;
    vec_each (rank, facts->ranks) {
        const struct run_loads *loads = (*rank)->loads;
        if (!(*rank)->has_ended || !loads || loads->is_examining)
            return true;
        size = (*rank)->size > size ? (*rank)->size : size;
    }
    return (int64_t)facts->ranks.count < size;
}

// No rank ever started, or one died with the loader's status before it could say why.
static bool is_unheard(const struct run_facts *facts)
{
    return (facts->status && !facts->ranks.count) ||
           (facts->status == LOADER_STATUS && has_lost_news(facts));
}

void run_recheck(struct arena *arena, const struct job_request *request, struct run_facts *facts)
{
    // The words before a marked application would really be run a second time.
    if (facts->end != RUN_ENDED || request->marks.count || !is_unheard(facts) ||
        request->appraise(arena, facts->survey).error_count)
        return;
    struct survey *survey = arena_alloc(arena, sizeof *survey);
    if (job_survey(arena, request, survey) ||
        !(survey_has_faults(survey) ||
          (!facts->ranks.count && request->appraise(arena, survey).error_count)))
        return;
    survey->has_run = true;
    facts->survey = survey;
    facts->was_rechecked = true;
}
