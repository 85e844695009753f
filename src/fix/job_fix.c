#include "fix/job_fix.h"

#include "fix/grant.h"
#include "fix/wording.h"
#include "launch/probe.h"
#include "launch/spelling.h"
#include "system/host.h"

enum { MOST_LAUNCHES = 8 };

// The best line so far, and what was seen with it.
struct repair {
    const struct job_fixer *fixer;
    struct arena *arena;
    struct launch_line line;
    struct survey seen;
    struct appraisal appraisal;
    strings texts, file_changes;
    unsigned refused; // a bit for each kind of wish
    double deadline;
    int launches;
    bool is_unprobed, is_untried;
};

static const struct wish *find_wish(const struct appraisal *appraisal, unsigned kinds)
{
    const struct wish *best = NULL;
    vec_each (wish, appraisal->wishes)
        if ((kinds >> wish->kind & 1) && (!best || wish->kind < best->kind))
            best = wish;
    return best;
}

static strings list_file_changes(struct arena *arena, const struct wish *wish)
{
    strings changes = {0};
    vec_each (item, wish->edits)
        if (wording_of_file_change(arena, item->edit))
            strings_add_new(arena, &changes, wording_of_file_change(arena, item->edit));
    return changes;
}

// A command changes files on this host only, which helps another only if it shares them.
static bool can_be_made_here(const struct survey *survey, const struct wish *wish,
                             struct arena *arena)
{
    struct map local = {0};
    sightings all = vec_clone(arena, survey->sightings);
    if (survey->home)
        vec_push(arena, &all, *survey->home);
    vec_each (sighting, all)
        for (size_t i = 0; text_equal(sighting->host, survey->local_host) &&
                           i < sighting->loading->remedies.count;
             i++)
            vec_each (edit, sighting->loading->remedies.items[i].edits)
                map_mark(arena, &local, edit->name);
    vec_each (item, wish->edits)
        if (wording_of_file_change(arena, item->edit) && !map_get(&local, item->edit.name))
            return false;
    return true;
}

// Returns whether every rank answered, and the wish was gone.
static bool try_line(struct repair *repair, const struct launch_line *line, enum wish_kind kind)
{
    const struct survey *old = &repair->seen;
    struct survey seen = {line->launcher ? line->launcher->name : old->launcher,
                          old->launcher_word,
                          old->local_host,
                          old->timeout,
                          .agent_was_sent = old->agent_was_sent,
                          .granted = old->granted,
                          .may_oversubscribe = old->may_oversubscribe};
    struct probe again = *repair->fixer->probe;
    again.line = line;
    again.deadline = repair->deadline;
    repair->launches++;
    bool is_whole = probe_again(&again, &seen);
    repair->deadline += seen.queued_seconds;
    struct appraisal appraisal = repair->fixer->appraise(repair->arena, &seen);
    // Curing an error may uncover the next, but mere tuning must cause none.
    bool does_harm = kind > WISH_NETWORK && appraisal.error_count > repair->appraisal.error_count;
    if (!is_whole || does_harm || (appraisal.open_kinds >> kind & 1))
        return false;
    repair->seen = seen;
    repair->appraisal = appraisal;
    return true;
}

// jobdoctor never changes a file itself, so such a step rests on the model, and must be the last.
static bool trust_model(struct repair *repair, const struct wish *wish)
{
    const bool is_modelled =
        wish->kind == WISH_LOADING ||
        (repair->seen.has_run && (wish->kind == WISH_LAUNCHER || wish->edits.count));
    if (!is_modelled || !can_be_made_here(&repair->seen, wish, repair->arena))
        return false;
    repair->file_changes = list_file_changes(repair->arena, wish);
    repair->appraisal.error_count -= wish->error_count;
    repair->is_unprobed = true;
    // Nothing but a launch shows what srun offers, or what a forwarded setting does.
    repair->is_untried = wish->kind == WISH_LAUNCHER ? text_equal(repair->seen.launcher, "Slurm")
                                                     : wish->kind != WISH_LOADING;
    return true;
}

static void pursue(struct repair *repair, const struct wish *wish)
{
    struct arena *arena = repair->arena;
    const enum wish_kind kind = wish->kind;
    bool can_probe = repair->fixer->may_launch && !list_file_changes(arena, wish).count;
    const char *tried = NULL;
    for (int way = 0;
         repair->launches < MOST_LAUNCHES && (!can_probe || host_clock() < repair->deadline);
         way++) {
        struct launch_line line = line_clone(arena, &repair->line);
        const char *text = grant_wish(arena, &repair->seen, wish, way, &line);
        if (!text)
            break;
        const char *spelled = line_spell(arena, &line, true, &(strings){0});
        if (text_equal(spelled, tried))
            continue;
        tried = spelled;
        if (can_probe ? try_line(repair, &line, kind) : trust_model(repair, wish)) {
            repair->line = line;
            repair->seen.granted |= 1U << kind;
            strings_add_new(arena, &repair->texts, text);
            return;
        }
    }
    repair->refused |= 1U << kind;
}

static struct fix *describe(const struct repair *repair)
{
    struct arena *arena = repair->arena;
    strings steps = vec_clone(arena, repair->file_changes), references = {0};
    vec_push(arena, &steps, line_spell(arena, &repair->line, repair->fixer->reveals, &references));
    const char *text = strings_join(arena, repair->texts, "; ");
    if (references.count)
        text = text_format(arena, "%s (first set %s in your shell: reports hold no such values)",
                           text, strings_phrase(arena, references, references.count));
    struct fix *fix = ARENA_NEW(arena, struct fix, text, strings_join(arena, steps, " && "),
                                repair->is_untried    ? CONFIDENCE_SUGGESTED
                                : repair->is_unprobed ? CONFIDENCE_VERIFIED
                                                      : CONFIDENCE_CONFIRMED,
                                0);
    struct map hosts = {0};
    vec_each (sighting, repair->seen.sightings)
        fix->hosts_probed += !repair->is_unprobed && map_mark(arena, &hosts, sighting->host);
    return fix;
}

void job_fix_find(const struct job_fixer *fixer, struct survey *survey)
{
    struct arena *arena = fixer->probe->arena;
    struct repair repair = {fixer,
                            arena,
                            *fixer->probe->line,
                            *survey,
                            fixer->appraise(arena, survey),
                            .deadline = fixer->probe->deadline + survey->queued_seconds};
    // While a host is silent for no known reason, no line can be confirmed.
    bool is_hopeless = survey->silences.count ? !find_wish(&repair.appraisal, 1U << WISH_DAEMON)
                                              : fixer->may_launch && survey->is_unjudged;
    for (const struct wish *wish; !is_hopeless && !repair.is_unprobed &&
                                  repair.launches < MOST_LAUNCHES &&
                                  (wish = find_wish(&repair.appraisal, ~repair.refused));) {
        pursue(&repair, wish);
        is_hopeless = repair.refused >> WISH_DAEMON & 1;
    }
    if (repair.seen.granted && !repair.appraisal.error_count) {
        survey->job_fix = describe(&repair);
        survey->granted = repair.seen.granted;
    }
}

struct fix *job_fix_suggest(const struct job_fixer *fixer, const struct survey *survey,
                            struct wish wish)
{
    struct arena *arena = fixer->probe->arena;
    const struct launch_line *line = fixer->probe->line;
    struct repair repair = {fixer, arena, line_clone(arena, line), .is_unprobed = true,
                            .is_untried = true};
    const char *text = grant_wish(arena, survey, &wish, 0, &repair.line);
    if (!text || text_equal(line_spell(arena, &repair.line, true, &(strings){0}),
                            line_spell(arena, line, true, &(strings){0})))
        return NULL;
    vec_push(arena, &repair.texts, text);
    return describe(&repair);
}
