#include "system/glob.h"

#include "base/path.h"

#include <fnmatch.h>

static void add_matches(struct arena *arena, const struct files *files, const char *directory,
                        const char *part, strings *matches)
{
    struct file_info info;
    if (!strpbrk(part, "*?[")) {
        const char *path = path_join(arena, directory, part);
        if (files_stat(files, path, &info) == 0)
            vec_push(arena, matches, path);
        return;
    }
    directory_entries entries;
    if (files_stat(files, directory, &info) || (info.anyone_may_write && info.is_sticky) ||
        files_list(arena, files, directory, &entries))
        return;
    while (entries.count--) {
        const char *name = entries.items[entries.count].name;
        if (fnmatch(part, name, FNM_PERIOD) == 0)
            vec_push(arena, matches, path_join(arena, directory, name));
    }
}

strings glob_below(struct arena *arena, const struct files *files, const char *directory,
                   const char *pattern)
{
    strings parts = text_words(arena, pattern, "/"), matches = {0};
    vec_push(arena, &matches, directory);
    vec_each (part, parts) {
        strings parents = matches;
        matches = (strings){0};
        vec_each (parent, parents)
            add_matches(arena, files, *parent, *part, &matches);
    }
    return matches;
}

strings glob_walk(struct arena *arena, const struct files *files, const char *directory,
                  const char *patterns, size_t most_entries)
{
    strings folders = {0}, matches = {0};
    vec_push(arena, &folders, directory);
    for (size_t at = 0, seen = 0; at < folders.count && seen < most_entries; at++) {
        struct arena *scratch = arena_create();
        directory_entries entries;
        files_list(scratch, files, folders.items[at], &entries);
        seen += entries.count;
        vec_each (entry, entries)
            if (entry->is_directory ? !text_equal(entry->name, "__pycache__")
                                    : text_matches(entry->name, patterns))
                vec_push(arena, entry->is_directory ? &folders : &matches,
                         path_join(arena, folders.items[at], entry->name));
        arena_destroy(scratch);
    }
    return matches;
}
