#include "fix/job_fix.h"

#include "base/environment.h"
#include "fix/wording.h"
#include "launch/probe.h"
#include "launch/rewrite.h"
#include "launch/spelling.h"
#include "system/host.h"

typedef VEC(edits) edits_by_segment;

static bool is_broken(const struct sighting *sighting)
{
    return faults_count_fatal(sighting->loading->faults) ||
           (sighting->directory_error && !sighting->directory);
}

static const struct remedy *whole_remedy(const struct sighting *sighting)
{
    vec_each (remedy, sighting->loading->remedies)
        if (remedy->cures_all)
            return remedy;
    return NULL;
}

// Forwarding replaces a value, so it goes before the edits that add to one.
static void merge_edit(struct arena *arena, edits *list, struct edit edit)
{
    vec_each (other, *list)
        if (other->kind == edit.kind && text_equal(other->name, edit.name) &&
            text_equal(other->value, edit.value))
            return;
    vec_insert(arena, list, edit.kind == EDIT_FORWARD ? 0 : list->count, edit);
}

// A command changes files on this host only, which helps another only if it shares them.
static bool can_be_made_here(struct arena *arena, const struct survey *survey, struct edit edit)
{
    if (!wording_of_file_change(arena, edit))
        return true;
    sightings all = vec_clone(arena, survey->sightings);
    if (survey->home)
        vec_push(arena, &all, *survey->home);
    vec_each (sighting, all) {
        const struct remedy *remedy = whole_remedy(sighting);
        for (size_t i = 0;
             remedy && text_equal(sighting->host, survey->local_host) && i < remedy->edits.count;
             i++)
            if (text_equal(remedy->edits.items[i].name, edit.name))
                return true;
    }
    return false;
}

static bool collect_edits(struct arena *arena, const struct survey *survey, edits_by_segment plan)
{
    bool any = false;
    vec_each (sighting, survey->sightings) {
        const struct remedy *remedy = whole_remedy(sighting);
        if (!remedy && !is_broken(sighting))
            continue;
        if (!remedy || (size_t)sighting->segment >= plan.count)
            return false;
        vec_each (edit, remedy->edits) {
            if (!can_be_made_here(arena, survey, *edit))
                return false;
            merge_edit(arena, &plan.items[sighting->segment], *edit);
        }
        any = true;
    }
    return any;
}

// One value goes to all the segment's ranks, so it must keep what each of them has now.
static const char *joint_value(struct arena *arena, const struct survey *survey, int64_t segment,
                               const char *name)
{
    strings entries = {0};
    vec_each (sighting, survey->sightings) {
        const char *value = environment_get(sighting->loading->variables, name);
        strings own =
            text_fields(arena, sighting->segment == segment && value && *value ? value : NULL, ":");
        vec_each (entry, own)
            strings_add_new(arena, &entries, *entry);
    }
    return strings_join(arena, entries, ":");
}

static struct launch_line rewrite(const struct probe *probe, const struct survey *survey,
                                  edits_by_segment plan, enum rewrite_style style)
{
    struct arena *arena = probe->arena;
    struct launch_line line = line_clone(arena, probe->line);
    vec_each (segment, line.segments) {
        int64_t index = segment - line.segments.items;
        strings names = {0};
        vec_each (edit, plan.items[index]) {
            segment->command = command_with_edit(arena, segment->command, *edit);
            if (edit_sets_variable(*edit))
                strings_add_new(arena, &names, edit->name);
        }
        vec_each (name, names) {
            const char *value = joint_value(arena, survey, index, *name);
            line_set_variable(arena, &line, segment, *name,
                              variable_after_edits(arena, *name, value, plan.items[index]), style);
        }
    }
    return line;
}

// A warning that a remedy claims to cure must be gone too.
static bool keeps_cured_fault(const struct survey *survey, const struct sighting *after)
{
    vec_each (fault, after->loading->faults) {
        for (size_t i = 0; fault_wants_cure(fault) && i < survey->sightings.count; i++) {
            const struct sighting *before = &survey->sightings.items[i];
            const struct remedy *remedy =
                text_equal(before->host, after->host) ? whole_remedy(before) : NULL;
            for (size_t k = 0; remedy && k < remedy->cures.count; k++) {
                size_t index = (size_t)remedy->cures.items[k];
                const faults old = before->loading->faults;
                if (index < old.count && old.items[index].kind == fault->kind &&
                    text_equal(old.items[index].name, fault->name))
                    return true;
            }
        }
    }
    return false;
}

// The number of hosts on which the line was seen to work, or 0 if it does not work on all.
static int64_t confirm(const struct probe *probe, const struct survey *survey,
                       const struct launch_line *line)
{
    struct probe again = *probe;
    again.line = line;
    again.seeks_fixes = false;
    sightings seen = probe_again(&again);
    struct map hosts = {0};
    int64_t count = 0;
    vec_each (sighting, seen) {
        if (is_broken(sighting) || keeps_cured_fault(survey, sighting))
            return 0;
        count += map_mark(probe->arena, &hosts, sighting->host);
    }
    return count;
}

static struct fix *describe(struct arena *arena, const struct launch_line *line, edits all,
                            bool reveals)
{
    strings steps = {0}, references = {0};
    vec_each (edit, all)
        if (wording_of_file_change(arena, *edit))
            vec_push(arena, &steps, wording_of_file_change(arena, *edit));
    vec_push(arena, &steps, line_spell(arena, line, reveals, &references));
    const char *text = wording_of_edits(arena, all);
    if (references.count)
        text = text_format(arena, "%s (first set %s in your shell: reports hold no such values)",
                           text, strings_phrase(arena, references, references.count));
    return ARENA_NEW(arena, struct fix, text, strings_join(arena, steps, " && "),
                     CONFIDENCE_VERIFIED, 0);
}

void job_fix_find(const struct probe *probe, bool reveals, struct survey *survey)
{
    struct arena *arena = probe->arena;
    edits_by_segment plan = {0};
    while (plan.count < probe->line->segments.count)
        vec_add(arena, &plan, 0);
    if (survey->silences.count || survey->is_unjudged || !collect_edits(arena, survey, plan))
        return;
    edits all = {0};
    bool changes_files = false;
    vec_each (list, plan) {
        vec_each (edit, *list) {
            merge_edit(arena, &all, *edit);
            changes_files |= wording_of_file_change(arena, *edit) != NULL;
        }
    }

    const char *tried = NULL;
    for (enum rewrite_style style = REWRITE_FORWARD; style <= REWRITE_ENV; style++) {
        struct launch_line line = rewrite(probe, survey, plan, style);
        struct fix *fix = describe(arena, &line, all, reveals);
        if (text_equal(fix->command, tried))
            continue;
        tried = fix->command;
        // jobdoctor never changes a file itself, so such a fix cannot be probed.
        if (line_needs_probe(&line) && !changes_files) {
            if (host_clock() >= probe->deadline ||
                !(fix->hosts_probed = confirm(probe, survey, &line)))
                continue;
            fix->confidence = CONFIDENCE_CONFIRMED;
        }
        survey->job_fix = fix;
        return;
    }
}
