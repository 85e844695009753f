#include "launch/hosts.h"

#include "base/environment.h"
#include "base/map.h"

#include <ctype.h>

struct host_list {
    strings names;
    struct map seen;
};

// From "n1", "n1:4" or "n1 slots=4". Relative and excluded hosts (+n2, ^n2) name nothing new.
static void add_host(struct arena *arena, struct host_list *list, const char *entry)
{
    entry += strspn(entry, " \t");
    const char *name = text_slice(arena, entry, strcspn(entry, ": \t#"));
    if (isalnum((unsigned char)name[0]) && map_mark(arena, &list->seen, name))
        vec_push(arena, &list->names, name);
}

static void add_host_file(struct arena *arena, const struct launch_line *line,
                          struct host_list *list, const char *path)
{
    struct bytes content = {0};
    if (path)
        files_map(arena, line->files, path, &content);
    strings rows = text_lines(arena, content);
    vec_each (row, rows)
        add_host(arena, list, *row);
}

static strings own_hosts(struct arena *arena, const struct launch_line *line,
                         const struct segment *segment)
{
    struct host_list list = {0};
    vec_each (option, segment->options) {
        if (option->spec->role != ROLE_HOST_LIST)
            continue;
        strings entries = text_words(arena, option->values.items[0], ",");
        vec_each (entry, entries)
            add_host(arena, &list, *entry);
    }
    // Beside a host file, a list only picks from it.
    if (!list.names.count)
        add_host_file(arena, line, &list, segment_value(segment, ROLE_HOST_FILE));
    return list.names;
}

strings hosts_of_segment(struct arena *arena, const struct launch_line *line,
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

bool host_is_called(const char *own_name, const char *name)
{
    const char *user_end = strchr(name, '@');
    if (user_end)
        name = user_end + 1;
    size_t length = strcspn(name, ".");
    return !isdigit((unsigned char)name[0]) && length == strcspn(own_name, ".") &&
           strncasecmp(own_name, name, length) == 0;
}
