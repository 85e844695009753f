#include "launch/probe.h"

#include "launch/hosts.h"
#include "launch/spelling.h"
#include "system/host.h"

enum { MOST_LAUNCHERS_AT_ONCE = 32 };

// A host that has not answered, and is therefore asked alone.
struct suspect {
    const char *host;
    numbers segments;
    bool is_control; // the local host, asked only to see that the launcher works at all
    struct attempt *attempt;
};

struct inquiry {
    const struct probe *probe;
    struct children *group;
    double grace, deadline;
    struct attempt *whole;
    VEC(struct suspect) suspects;
};

static struct inquiry begin(const struct probe *probe)
{
    double left = probe->deadline - host_clock();
    struct inquiry inquiry = {probe, children_begin(probe->arena),
                              .grace = left > 5 ? 1 : left / 5};
    inquiry.deadline = probe->deadline - inquiry.grace - left / 50;
    inquiry.whole = attempt_whole_job(probe, inquiry.group);
    return inquiry;
}

static bool is_complete(const struct inquiry *inquiry, const struct attempt *attempt)
{
    return attempt && attempt_is_complete(inquiry->probe->arena, attempt);
}

static bool is_settled(const struct inquiry *inquiry, const struct attempt *attempt)
{
    return attempt && (attempt->child->has_ended || is_complete(inquiry, attempt));
}

static bool wait_and_read(struct inquiry *inquiry, double deadline)
{
    bool in_time = children_wait(inquiry->group, deadline);
    attempt_read(inquiry->probe, inquiry->whole);
    vec_each (suspect, inquiry->suspects)
        if (suspect->attempt)
            attempt_read(inquiry->probe, suspect->attempt);
    return in_time;
}

static void wait_for_whole(struct inquiry *inquiry, double deadline)
{
    while (!is_settled(inquiry, inquiry->whole) && wait_and_read(inquiry, deadline))
        continue;
}

static void end(struct inquiry *inquiry)
{
    // A launcher that has delivered may tidy up, but Hydra sometimes never exits.
    double patience = host_clock() + inquiry->grace / 2;
    while (!inquiry->whole->child->has_ended && is_complete(inquiry, inquiry->whole) &&
           children_wait(inquiry->group, patience))
        continue;
    children_end(inquiry->group, inquiry->grace / 2);
}

static bool has_answered(const struct inquiry *inquiry, const char *host)
{
    vec_each (sighting, inquiry->whole->sightings)
        if (host_is_called(sighting->host, host))
            return true;
    return false;
}

static void list_suspects(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->probe->arena;
    const struct launch_line *line = inquiry->probe->line;
    const char *local = host_name(arena);
    struct map segments_by_host = {0};
    strings hosts = {0};
    bool names_local = false;
    vec_each (segment, line->segments) {
        strings names = hosts_of_segment(arena, line, segment);
        if (!names.count)
            vec_push(arena, &names, local);
        vec_each (name, names) {
            numbers **segments = (numbers **)map_slot(arena, &segments_by_host, *name);
            if (!*segments) {
                *segments = arena_alloc(arena, sizeof **segments);
                vec_push(arena, &hosts, *name);
            }
            vec_push(arena, *segments, segment - line->segments.items);
            names_local |= host_is_called(local, *name);
        }
    }
    if (!names_local && !inquiry->whole->sightings.count) {
        struct suspect *control = vec_add(arena, &inquiry->suspects, local, .is_control = true);
        vec_push(arena, &control->segments, 0);
    }
    vec_each (host, hosts)
        if (!has_answered(inquiry, *host))
            vec_add(arena, &inquiry->suspects, *host,
                    *(numbers *)map_get(&segments_by_host, *host));
}

// Returns how many are still being asked.
static size_t ask_suspects(struct inquiry *inquiry)
{
    size_t asking = 0;
    vec_each (suspect, inquiry->suspects) {
        if (!suspect->attempt && asking < MOST_LAUNCHERS_AT_ONCE)
            suspect->attempt =
                attempt_one_host(inquiry->probe, inquiry->group, suspect->host, suspect->segments);
        asking += suspect->attempt && !is_settled(inquiry, suspect->attempt);
    }
    return asking;
}

// Gives each sighting the loading that the one with its key reported. Drops those that have none.
static sightings share_loadings(struct arena *arena, sightings answered)
{
    struct map by_key = {0};
    sightings whole = {0};
    vec_each (sighting, answered)
        if (sighting->loading)
            *map_slot(arena, &by_key, sighting->key) = sighting->loading;
    vec_each (sighting, answered)
        if ((sighting->loading = map_get(&by_key, sighting->key)))
            vec_push(arena, &whole, *sighting);
    return whole;
}

// Launchers also name the program when they refuse a job for other reasons.
static bool lacks_agent(const struct probe *probe, const struct attempt *attempt)
{
    const char *said = strings_join(probe->arena, attempt->answers.other_output, " ");
    return strstr(said, probe->agent) &&
           (strstr(said, "Executable:") || strstr(said, "execvp") || strstr(said, "not found") ||
            strcasestr(said, "no such file") || strstr(said, "Permission denied"));
}

static void add_failure(const struct probe *probe, const struct attempt *attempt, const char *host,
                        struct survey *survey)
{
    struct arena *arena = probe->arena;
    const char *place = host ? host : "some ranks";
    if (lacks_agent(probe, attempt) || attempt->answers.garbled) {
        gaps_add(arena, &survey->gaps, place,
                 attempt->answers.garbled
                     ? "the agent's answer arrived damaged or cut short"
                     : text_format(arena, "%s cannot be started there", probe->agent));
        survey->is_unjudged = true;
        return;
    }
    struct silence *silence = vec_add(arena, &survey->silences, host, !attempt->child->has_ended);
    vec_each (line, attempt->answers.other_output)
        vec_push(arena, &silence->output,
                 line_scrub(arena, probe->line,
                            text_replace(arena, *line, probe->agent,
                                         probe->line->segments.items[0].command.words.items[0])));
}

static bool explains_failure(const struct sighting *sighting)
{
    return sighting->directory_error && !sighting->directory;
}

static void blame(const struct inquiry *inquiry, struct survey *survey)
{
    const struct probe *probe = inquiry->probe;
    struct arena *arena = probe->arena;
    bool launcher_works = survey->sightings.count, is_explained = false;
    vec_each (suspect, inquiry->suspects)
        launcher_works |= is_complete(inquiry, suspect->attempt);
    vec_each (suspect, inquiry->suspects) {
        if (suspect->is_control || !launcher_works)
            continue;
        if (!suspect->attempt) {
            gaps_add(arena, &survey->gaps, suspect->host, "there was no time left to ask it alone");
        } else if (is_complete(inquiry, suspect->attempt)) {
            sightings answered = share_loadings(arena, suspect->attempt->sightings);
            vec_each (sighting, answered) {
                sighting->size = 0; // its rank in the whole job would be another
                is_explained |= explains_failure(sighting);
                vec_push(arena, &survey->sightings, *sighting);
            }
        } else {
            add_failure(probe, suspect->attempt, suspect->host, survey);
            is_explained = true;
        }
    }
    if (!is_explained)
        add_failure(probe, inquiry->whole, NULL, survey);
}

void probe_job(const struct probe *probe, struct survey *survey)
{
    struct inquiry inquiry = begin(probe);
    // One stuck host holds up all the others, so the second half of the time goes to finding it.
    wait_for_whole(&inquiry, probe->line->launcher ? (host_clock() + inquiry.deadline) / 2
                                                   : inquiry.deadline);
    if (probe->line->launcher && !is_complete(&inquiry, inquiry.whole)) {
        list_suspects(&inquiry);
        while (!is_complete(&inquiry, inquiry.whole) &&
               (ask_suspects(&inquiry) || !inquiry.whole->child->has_ended) &&
               wait_and_read(&inquiry, inquiry.deadline))
            continue;
    }
    survey->sightings = share_loadings(probe->arena, inquiry.whole->sightings);
    if (!is_complete(&inquiry, inquiry.whole) ||
        survey->sightings.count < inquiry.whole->sightings.count)
        blame(&inquiry, survey);
    end(&inquiry);
}

sightings probe_again(const struct probe *probe)
{
    struct inquiry inquiry = begin(probe);
    wait_for_whole(&inquiry, inquiry.deadline);
    bool is_whole = is_complete(&inquiry, inquiry.whole);
    end(&inquiry);
    return is_whole ? share_loadings(probe->arena, inquiry.whole->sightings) : (sightings){0};
}
