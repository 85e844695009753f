#include "launch/hosts.h"

#include "base/environment.h"
#include "base/map.h"

#include <ctype.h>
#include <stdlib.h>

// Brackets can make a short list stand for any number of names.
enum { MOST_EXPANDED_BYTES = 16 << 20, BYTES_BESIDE_NAME = 64 };

struct host_list {
    strings names;
    struct map seen;
    size_t expanded_bytes;
};

// From "n1", "n1:4" or "n1 slots=4". Relative and excluded hosts (+n2, ^n2) name nothing new.
static void add_host(struct arena *arena, struct host_list *list, const char *entry)
{
    entry += strspn(entry, " \t");
    const char *name = text_slice(arena, entry, strcspn(entry, ": \t#"));
    if (isalnum((unsigned char)name[0]) && map_mark(arena, &list->seen, name))
        vec_push(arena, &list->names, name);
}

// Replaces the first bracket of each name, and queues the results for the next.
static void expand_name(struct arena *arena, const char *name, strings *hosts, size_t *spent)
{
    strings pending = {0};
    vec_push(arena, &pending, name);
    for (size_t at = 0; at < pending.count; at++) {
        const char *text = pending.items[at], *open = strchr(text, '['),
                   *close = open ? strchr(open, ']') : NULL;
        if (!close) {
            vec_push(arena, hosts, text);
            continue;
        }
        strings ranges =
            text_words(arena, text_slice(arena, open + 1, (size_t)(close - open - 1)), ",");
        vec_each (range, ranges) {
            char *end;
            unsigned long first = strtoul(*range, &end, 10),
                          last = *end == '-' && isdigit((unsigned char)end[1])
                                     ? strtoul(end + 1, NULL, 10)
                                     : first;
            for (; first <= last && *spent < MOST_EXPANDED_BYTES; first++) {
                strings_addf(arena, &pending, "%.*s%0*lu%s", (int)(open - text), text,
                             (int)(end - *range), first, close + 1);
                *spent += BYTES_BESIDE_NAME + strlen(vec_last(pending));
            }
        }
    }
}

static strings expand_list(struct arena *arena, const char *list, size_t *spent)
{
    strings hosts = {0};
    while (list && *list) {
        size_t length = 0;
        for (bool is_inside = false; list[length] && (is_inside || list[length] != ','); length++)
            is_inside = list[length] == '[' || (is_inside && list[length] != ']');
        expand_name(arena, text_slice(arena, list, length), &hosts, spent);
        list += length + (list[length] == ',');
    }
    return hosts;
}

strings hosts_expand(struct arena *arena, const char *list)
{
    return expand_list(arena, list, &(size_t){0});
}

static void add_list(struct arena *arena, struct host_list *list, const char *text)
{
    strings entries = expand_list(arena, text, &list->expanded_bytes);
    vec_each (entry, entries)
        add_host(arena, list, *entry);
}

static void add_host_file(struct arena *arena, const struct launch_line *line,
                          struct host_list *list, const char *path)
{
    struct bytes content = {0};
    if (path)
        files_map(arena, line->files, path, &content);
    strings rows = text_lines(arena, content);
    vec_each (row, rows)
        add_list(arena, list, text_slice(arena, *row, strcspn(*row, "#")));
}

static strings own_hosts(struct arena *arena, const struct launch_line *line,
                         const struct segment *segment)
{
    struct host_list list = {0};
    vec_each (option, segment->options) {
        if (option->spec->role == ROLE_HOST_LIST && strchr(option->values.items[0], '/'))
            add_host_file(arena, line, &list, option->values.items[0]);
        else if (option->spec->role == ROLE_HOST_LIST)
            add_list(arena, &list, option->values.items[0]);
    }
    // Beside a host file, a list only picks from it.
    if (!list.names.count)
        add_host_file(arena, line, &list, segment_value(segment, ROLE_HOST_FILE));
    return list.names;
}

strings hosts_named(struct arena *arena, const struct launch_line *line,
                    const struct segment *segment)
{
    struct host_list list = {.names = own_hosts(arena, line, segment)};
    if (!list.names.count)
        list.names = own_hosts(arena, line, line->segments.items);
    if (!list.names.count && line->launcher)
        add_host_file(arena, line, &list,
                      environment_get(line->environment, line->launcher->host_file_variable));
    return list.names;
}

strings hosts_of_segment(struct arena *arena, const struct launch_line *line,
                         const struct segment *segment)
{
    struct host_list list = {.names = hosts_named(arena, line, segment)};
    if (!list.names.count)
        add_list(arena, &list, environment_get(line->environment, "SLURM_JOB_NODELIST"));
    if (!list.names.count)
        add_host_file(arena, line, &list, environment_get(line->environment, "PBS_NODEFILE"));
    return list.names;
}

const char *host_short_name(struct arena *arena, const char *name)
{
    if (strchr(name, '@'))
        name = strchr(name, '@') + 1;
    char *label = text_slice(arena, name,
                             isdigit((unsigned char)name[0]) ? strlen(name) : strcspn(name, "."));
    for (char *at = label; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return label;
}
