#include "system/search_path.h"

#include "base/path.h"

const char *search_path_find(struct arena *arena, const struct files *files,
                             const char *search_path, const char *word)
{
    struct file_info info;
    if (strchr(word, '/'))
        return word;
    const char *forbidden = NULL;
    strings folders = text_fields(arena, search_path ? search_path : "/bin:/usr/bin", ":");
    vec_each (folder, folders) {
        const char *path = path_join(arena, **folder ? *folder : ".", word);
        if (files_stat(files, path, &info) || info.type != FILE_REGULAR)
            continue;
        if (files_may_execute(files, path))
            return path;
        if (!forbidden)
            forbidden = path;
    }
    return forbidden;
}
