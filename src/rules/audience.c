#include "rules/audience.h"

#include "base/ranges.h"

enum { MOST_LINES = 16, LONGEST_NAMES = 60 };

struct statement {
    const char *text;
    bool is_possession;
    struct audience audience;
};

void audience_add(struct arena *arena, struct audience *audience, const struct sighting *sighting)
{
    if (sighting->host && map_mark(arena, &audience->seen, sighting->host))
        vec_push(arena, &audience->hosts, sighting->host);
    if (sighting->size)
        vec_push(arena, &audience->ranks, sighting->rank);
}

const char *audience_names(struct arena *arena, strings hosts)
{
    const char *names = ranges_of_hosts(arena, hosts);
    const char *cut =
        strlen(names) > LONGEST_NAMES ? memrchr(names, ',', LONGEST_NAMES - 20) : NULL;
    if (!cut)
        return names;
    names = text_slice(arena, names, (size_t)(cut - names));
    const char *open = strrchr(names, '[');
    return text_format(arena, "%s,...%s (%zu hosts)", names, open && !strchr(open, ']') ? "]" : "",
                       hosts.count);
}

const char *audience_where(struct arena *arena, const struct audience *audience,
                           const struct survey *survey)
{
    return survey->launcher && audience->hosts.count
               ? text_format(arena, " on %s", audience_names(arena, audience->hosts))
               : "";
}

void audience_assign(const struct audience *audience, struct finding *finding)
{
    finding->hosts = audience->hosts;
    finding->ranks = audience->ranks;
    strings_sort(finding->hosts);
    numbers_sort_unique(&finding->ranks);
}

void audience_list_hosts(struct arena *arena, const struct survey *survey, strings unjudged,
                         struct report *report)
{
    struct map seen = {0};
    vec_each (sighting, survey->sightings)
        if (sighting->host && map_mark(arena, &seen, sighting->host))
            vec_push(arena, &report->hosts, sighting->host);
    vec_each (silence, survey->silences)
        if (silence->host && map_mark(arena, &seen, silence->host))
            vec_push(arena, &report->silent_hosts, silence->host);
    vec_append(arena, &report->hosts, report->silent_hosts);
    report->unchecked_hosts = vec_clone(arena, unjudged);
    vec_each (host, survey->unexamined)
        if (map_mark(arena, &seen, *host))
            vec_push(arena, &report->unchecked_hosts, *host);
    strings_sort(report->unchecked_hosts);
    strings_sort(report->hosts);
    strings_sort(report->silent_hosts);
}

static struct statement *state(struct arena *arena, struct testimony *testimony,
                               const struct sighting *sighting, const char *text)
{
    struct statement **slot = (struct statement **)map_slot(arena, &testimony->by_text, text);
    if (!*slot) {
        *slot = ARENA_NEW(arena, struct statement, .text = text);
        vec_push(arena, &testimony->statements, *slot);
    }
    audience_add(arena, &(*slot)->audience, sighting);
    return *slot;
}

void testimony_add(struct arena *arena, struct testimony *testimony,
                   const struct sighting *sighting, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    state(arena, testimony, sighting, text_vformat(arena, format, arguments));
    va_end(arguments);
}

void testimony_add_possession(struct arena *arena, struct testimony *testimony,
                              const struct sighting *sighting, const char *text)
{
    state(arena, testimony, sighting, text)->is_possession = true;
}

strings testimony_lines(struct arena *arena, const struct testimony *testimony,
                        const struct audience *audience)
{
    strings lines = {0};
    vec_each (item, testimony->statements) {
        const struct statement *statement = *item;
        const strings hosts = statement->audience.hosts;
        if (lines.count == MOST_LINES) {
            strings_addf(arena, &lines, "and %zu more such facts",
                         testimony->statements.count - MOST_LINES);
            break;
        }
        if (statement->is_possession)
            strings_addf(arena, &lines, "%s %s %s", audience_names(arena, hosts),
                         hosts.count == 1 ? "has" : "have", statement->text);
        else if (hosts.count < audience->hosts.count)
            strings_addf(arena, &lines, "on %s: %s", audience_names(arena, hosts), statement->text);
        else
            vec_push(arena, &lines, statement->text);
    }
    return lines;
}
