// Which hosts to ask alone when a launch is incomplete, and what their answers mean.
#include "base/ranges.h"
#include "launch/hosts.h"
#include "launch/inquiry.h"
#include "launch/spelling.h"
#include "system/host.h"

// A scheduler's own word for where the ranks are is better than the command line's.
static strings expected_hosts(const struct inquiry *inquiry, const struct segment *segment)
{
    struct arena *arena = inquiry->probe.arena;
    const struct launch_line *line = inquiry->probe.line;
    vec_each (sighting, inquiry->whole->sightings)
        if (sighting->setting && sighting->setting->step_hosts &&
            line->launcher->family == LAUNCHER_SLURM)
            return hosts_expand(arena, sighting->setting->step_hosts);
    strings names = hosts_of_segment(arena, line, segment);
    if (!names.count && line->launcher->family != LAUNCHER_SLURM)
        vec_push(arena, &names, host_name(arena));
    return names;
}

// There may be no time to ask them all, so those that the launcher complains of go first.
static void put_named_first(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->probe.arena;
    struct map named = {0};
    strings words = text_words(
        arena, strings_join(arena, inquiry->whole->answers.other_output, " "), " \t:,@[]()");
    vec_each (word, words)
        map_mark(arena, &named, *word);
    typeof(inquiry->suspects) sorted = {0};
    for (int pass = 0; pass < 2; pass++)
        vec_each (suspect, inquiry->suspects)
            if ((suspect->is_control || map_get(&named, suspect->host)) != pass)
                vec_push(arena, &sorted, *suspect);
    inquiry->suspects = sorted;
}

// All of a host's ranks must have, among them the one that reads the files for the rest.
static struct map hosts_that_answered(struct arena *arena, const struct attempt *attempt)
{
    struct map counts = {0}, answered = {0};
    sightings whole = attempt_sightings(arena, attempt);
    vec_each (sighting, whole) {
        int64_t **count = (int64_t **)map_slot(arena, &counts, sighting->host);
        if (!*count)
            *count = arena_alloc(arena, sizeof **count);
        if (++**count >= sighting->local_size)
            map_mark(arena, &answered, host_short_name(arena, sighting->host));
    }
    return answered;
}

void inquiry_list_suspects(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->probe.arena;
    const struct launch_line *line = inquiry->probe.line;
    struct map answered = hosts_that_answered(arena, inquiry->whole), index_of = {0}, listed = {0};
    strings hosts = {0};
    vec_each (segment, line->segments) {
        strings names = expected_hosts(inquiry, segment);
        vec_each (name, names) {
            numbers **segments = (numbers **)map_slot(arena, &index_of, *name);
            if (!*segments) {
                *segments = arena_alloc(arena, sizeof **segments);
                vec_push(arena, &hosts, *name);
                map_mark(arena, &listed, host_short_name(arena, *name));
            }
            vec_push(arena, *segments, segment - line->segments.items);
        }
    }
    const char *local = host_name(arena);
    if (!answered.entries && !map_get(&listed, host_short_name(arena, local)) &&
        line->launcher->family != LAUNCHER_SLURM) {
        struct suspect *control = vec_add(arena, &inquiry->suspects, local, .is_control = true);
        vec_push(arena, &control->segments, 0);
    }
    vec_each (host, hosts)
        if (!map_get(&answered, host_short_name(arena, *host)))
            vec_add(arena, &inquiry->suspects, *host, *(numbers *)map_get(&index_of, *host));
    put_named_first(inquiry);
}

static void add_failure(const struct probe *probe, const struct attempt *attempt, const char *host,
                        strings absent, struct survey *survey)
{
    struct arena *arena = probe->arena;
    if (attempt->lacks_agent || attempt->answers.garbled) {
        gaps_add(
            arena, &survey->gaps,
            host           ? host
            : absent.count ? ranges_of_hosts(arena, absent)
                           : "some ranks",
            attempt->lacks_agent
                ? text_format(arena, "%s cannot be started there, nor sent there", probe->agent)
                : "the agent's answer arrived damaged or cut short");
        survey->is_unjudged = true;
        vec_append(arena, &survey->unexamined, host ? STRINGS(host) : absent);
        return;
    }
    const char *application = probe->line->segments.items[0].command.words.items[0];
    struct silence *silence = vec_add(arena, &survey->silences, host, !attempt->child->has_ended,
                                      .was_alone = attempt->host, .absent = absent);
    vec_each (line, attempt->answers.other_output)
        vec_push(
            arena, &silence->output,
            line_scrub(arena, probe->line, text_replace(arena, *line, probe->agent, application)));
}

// Returns whether the answers explain why the whole launch failed.
static bool take_lone_answers(struct arena *arena, const struct attempt *attempt,
                              struct survey *survey)
{
    bool explains = false;
    sightings answered = attempt_sightings(arena, attempt);
    vec_each (sighting, answered) {
        sighting->size = 0; // its rank in the whole job would be another
        explains |= sighting->directory_error && !sighting->directory;
        vec_push(arena, &survey->sightings, *sighting);
    }
    return explains;
}

void inquiry_blame(const struct inquiry *inquiry, struct survey *survey)
{
    const struct probe *probe = &inquiry->probe;
    struct arena *arena = probe->arena;
    bool launcher_works = survey->sightings.count, is_explained = false;
    strings unasked = {0}, absent = {0};
    const struct map answered = hosts_that_answered(arena, inquiry->whole);
    vec_each (suspect, inquiry->suspects)
        launcher_works |= suspect->attempt && attempt_is_complete(arena, suspect->attempt);
    vec_each (suspect, inquiry->suspects) {
        if (suspect->is_control || !launcher_works)
            continue;
        if (suspect->attempt && attempt_is_complete(arena, suspect->attempt)) {
            // An address or an alias turns out to be a host that has answered already.
            if (map_get(&answered,
                        host_short_name(arena, suspect->attempt->sightings.items[0].host)))
                continue;
            vec_push(arena, &absent, suspect->host);
            is_explained |= take_lone_answers(arena, suspect->attempt, survey);
        } else if (suspect->attempt || line_needs_allocation(probe->line)) {
            add_failure(probe, suspect->attempt ? suspect->attempt : inquiry->whole, suspect->host,
                        (strings){0}, survey);
            is_explained = true;
        } else {
            vec_push(arena, &unasked, suspect->host);
        }
    }
    vec_append(arena, &survey->unexamined, unasked);
    if (unasked.count)
        gaps_add(arena, &survey->gaps, ranges_of_hosts(arena, unasked),
                 "there was no time left to ask them alone");
    if (!is_explained)
        add_failure(probe, inquiry->whole, NULL,
                    inquiry->whole->sightings.count ? absent : (strings){0}, survey);
}
