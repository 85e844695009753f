#include "inspect/walker.h"

enum { TARGETS_PER_TRIM = 16 };

void walker_renew(struct walker *walker)
{
    if (walker->mender.store)
        arena_destroy(walker->mender.store->arena);
    struct store *store = store_create(arena_create());
    walker->files = files_afresh(store->arena, walker->request->files);
    walker->mender = (struct mender){store, walker->files, walker->request->environment,
                                     .seconds_left = walker->mender.seconds_left};
}

void walker_note_gap(struct walker *walker, const char *what, const char *why)
{
    struct arena *arena = walker->arena;
    if (map_mark(arena, &walker->noted_gaps, text_format(arena, "%s\n%s", what, why)))
        vec_add(arena, &walker->survey->gaps, text_copy(arena, what), text_copy(arena, why));
}

void walker_keep(struct walker *walker, struct loading *facts, bool keeps_objects)
{
    struct arena *arena = walker->arena;
    struct survey *survey = walker->survey;
    vec_each (gap, facts->gaps)
        walker_note_gap(walker, gap->what, gap->why);
    facts->gaps.count = 0;
    if (!keeps_objects)
        facts->objects.count = 0;
    if (facts->faults.count || facts->kernels.count || keeps_objects)
        vec_add(arena, &survey->sightings, .loading = record_copy(arena, &loading_record, facts));
    if (++survey->files_checked % TARGETS_PER_TRIM == 0)
        store_trim(walker->mender.store);
}

void walker_conclude(struct walker *walker, struct loading *facts, bool is_named)
{
    const struct targets_request *request = walker->request;
    facts->is_unjudged &= is_named;
    walker->survey->is_unjudged |= facts->is_unjudged;
    walker_keep(walker, facts, request->wants_tree || (is_named && request->paths.count == 1));
}

void walker_check(struct walker *walker, struct subject subject)
{
    const struct targets_request *request = walker->request;
    subject.store = walker->mender.store;
    subject.files = walker->files;
    subject.environment = request->environment;
    subject.loaded_by = walker->loaded_by;
    subject.lists_hidden = request->wants_tree;
    struct arena *scratch = arena_create();
    struct loading *facts = subject_diagnose(scratch, &subject, &walker->mender);
    walker_conclude(walker, facts, subject.is_named);
    arena_destroy(scratch);
}
