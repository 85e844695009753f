#include "rules/review.h"

struct review review_begin(struct arena *arena, const struct survey *survey, struct report *report)
{
    struct review review = {arena, survey, .report = report};
    struct map by_name = {0};
    vec_each (sighting, survey->sightings) {
        if (!sighting->setting)
            continue;
        struct host_view **host = (struct host_view **)map_slot(arena, &by_name, sighting->host);
        if (!*host)
            vec_push(arena, &review.hosts, *host = ARENA_NEW(arena, struct host_view, sighting));
        vec_push(arena, &(*host)->ranks, sighting);
    }
    return review;
}

struct finding *review_report(struct review *review, const struct draft *draft, enum code code,
                              enum severity severity, const char *claim)
{
    struct arena *arena = review->arena;
    if (!draft->testimony.statements.count)
        return NULL;
    struct finding *finding = report_add(
        arena, review->report, code, severity,
        text_format(arena, "%s%s", claim, audience_where(arena, &draft->audience, review->survey)));
    audience_assign(&draft->audience, finding);
    finding->evidence = testimony_lines(arena, &draft->testimony, &draft->audience);
    return finding;
}

void review_wish(struct review *review, struct finding *finding, struct wish wish,
                 const char *advice)
{
    const struct survey *survey = review->survey;
    review->appraisal.open_kinds |= 1U << wish.kind;
    vec_push(review->arena, &review->appraisal.wishes, wish);
    if (survey->granted >> wish.kind & 1)
        vec_push(review->arena, &finding->fixes, *survey->job_fix);
    else
        vec_add(review->arena, &finding->fixes, advice);
}

bool loads_like(const struct loading *loading, const char *patterns)
{
    vec_each (object, loading->objects)
        if (text_matches(object->name, patterns))
            return true;
    return false;
}
