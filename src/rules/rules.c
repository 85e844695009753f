#include "rules/rules.h"

#include "rules/review.h"

static objects local_objects(const struct survey *survey)
{
    if (survey->files_checked > 1)
        return (objects){0};
    vec_each (sighting, survey->sightings)
        if (text_equal(sighting->host, survey->local_host))
            return sighting->loading->objects;
    return survey->home ? survey->home->loading->objects : (objects){0};
}

static void list_trees(struct arena *arena, const struct survey *survey, struct report *report)
{
    struct map shown = {0};
    vec_each (sighting, survey->sightings) {
        const struct loading *loading = sighting->loading;
        text_buffer identity = {0};
        text_print(arena, &identity, "%s", loading->target);
        vec_each (object, loading->objects)
            text_print(arena, &identity, "\n%s", object->path ? object->path : object->name);
        if (!map_mark(arena, &shown, text_finish(identity)))
            continue;
        vec_add(arena, &report->trees,
                survey->launcher ? text_format(arena, "%s on %s", loading->target, sighting->host)
                                 : loading->target,
                loading->objects);
    }
}

static const char *describe_health(struct arena *arena, const struct survey *survey,
                                   const struct audience *everyone)
{
    if (!survey->sightings.count && survey->files_checked == 1)
        return "no fault in any native code";
    if (survey->files_checked > 1)
        return "every program and library that was checked loads";
    strings targets = {0};
    vec_each (sighting, survey->sightings)
        strings_add_new(arena, &targets, sighting->loading->target);
    return text_format(arena, "%s load%s%s",
                       targets.count ? strings_phrase(arena, targets, 3) : "it",
                       targets.count > 1 ? "" : "s", audience_where(arena, everyone, survey));
}

static void merge_gaps(struct arena *arena, const struct survey *survey, struct report *report)
{
    struct merged {
        struct gap gap;
        struct audience audience;
    };
    VEC(struct merged *) list = {0};
    struct map by_text = {0};
    vec_each (sighting, survey->sightings) {
        vec_each (gap, sighting->loading->gaps) {
            struct merged **slot = (struct merged **)map_slot(
                arena, &by_text, text_format(arena, "%s\n%s", gap->what, gap->why));
            if (!*slot)
                vec_push(arena, &list, *slot = ARENA_NEW(arena, struct merged, *gap));
            if (gap->is_of_host)
                audience_add(arena, &(*slot)->audience, sighting);
        }
    }
    vec_each (item, list)
        gaps_add(arena, &report->not_checked,
                 text_format(arena, "%s%s", (*item)->gap.what,
                             audience_where(arena, &(*item)->audience, survey)),
                 (*item)->gap.why);
}

// The ranks' own remedies make one wish, if together they leave no rank broken.
static void wish_for_loading(struct review *review, size_t error_count)
{
    struct wish wish = {WISH_LOADING, .error_count = error_count};
    bool is_whole = true;
    vec_each (sighting, review->survey->sightings) {
        const struct loading *loading = sighting->loading;
        const struct remedy *remedy =
            loading->remedies.count && loading->remedies.items[0].cures_all
                ? loading->remedies.items
                : NULL;
        is_whole &= remedy || !faults_count_fatal(loading->faults);
        for (size_t i = 0; remedy && i < remedy->edits.count; i++)
            wish_add_edit(review->arena, &wish, sighting->segment, remedy->edits.items[i]);
    }
    if (wish.edits.count || !is_whole)
        review->appraisal.open_kinds |= 1U << WISH_LOADING;
    if (wish.edits.count && is_whole)
        vec_push(review->arena, &review->appraisal.wishes, wish);
}

static struct appraisal apply_rules(struct arena *arena, const struct survey *survey,
                                    struct report *report)
{
    struct review review = review_begin(arena, survey, report);
    rules_launch(arena, survey, report);
    rules_daemon(&review);
    size_t earlier_errors = report_count(report, SEVERITY_ERROR);
    rules_loading(arena, survey, report);
    wish_for_loading(&review, report_count(report, SEVERITY_ERROR) - earlier_errors);
    rules_mpi_fit(&review);
    rules_network(&review);
    rules_differences(&review);
    rules_placement(&review);
    review.appraisal.error_count = report_count(report, SEVERITY_ERROR);
    return review.appraisal;
}

struct appraisal rules_appraise(struct arena *arena, const struct survey *survey)
{
    return apply_rules(arena, survey, &(struct report){0});
}

struct report rules_judge(struct arena *arena, const struct survey *survey, bool wants_trees)
{
    struct report report = {.not_checked = vec_clone(arena, survey->gaps),
                            .unreadable = survey->unreadable,
                            .files = survey->files_checked};
    apply_rules(arena, survey, &report);

    bool is_unjudged = survey->is_unjudged;
    struct audience everyone = {0}, unchecked = {0};
    vec_each (sighting, survey->sightings) {
        audience_add(arena, &everyone, sighting);
        is_unjudged |= sighting->loading->is_unjudged;
        if (sighting->loading->is_unjudged)
            audience_add(arena, &unchecked, sighting);
        vec_append(arena, &report.kernels, sighting->loading->kernels);
    }
    merge_gaps(arena, survey, &report);
    report.all_clear = describe_health(arena, survey, &everyone);
    audience_list_hosts(arena, survey, unchecked.hosts, &report);

    report.objects = local_objects(survey);
    if (wants_trees)
        list_trees(arena, survey, &report);
    report_conclude(arena, &report, is_unjudged);
    return report;
}
