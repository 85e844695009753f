#include "base/path.h"

const char *path_join(struct arena *arena, const char *directory, const char *name)
{
    size_t length = strlen(directory);
    if (!length || name[0] == '/')
        return name;
    size_t name_size = strlen(name) + 1;
    char *path = memcpy(arena_alloc(arena, length + 1 + name_size), directory, length + 1);
    if (path[length - 1] != '/')
        path[length++] = '/';
    memcpy(path + length, name, name_size);
    return path;
}

bool path_has_drive(const char *path)
{
    char letter = (char)(path[0] | 0x20);
    return letter >= 'a' && letter <= 'z' && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
}

static const char *last_slash(const char *path)
{
    bool is_of_windows = path_has_drive(path) || (path[0] == '\\' && path[1] == '\\');
    const char *slash = strrchr(path, '/');
    const char *backslash = is_of_windows ? strrchr(slash ? slash : path, '\\') : NULL;
    return backslash ? backslash : slash;
}

const char *path_directory(struct arena *arena, const char *path)
{
    const char *slash = path ? last_slash(path) : NULL;
    if (!slash)
        return ".";
    return slash == path ? "/" : text_slice(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = path ? last_slash(path) : NULL;
    return slash ? slash + 1 : path ? path : "";
}

const char *path_normalise(struct arena *arena, const char *path)
{
    strings parts = text_words(arena, path, "/"), kept = {0};
    vec_each (part, parts) {
        if (text_equal(*part, ".."))
            kept.count -= kept.count > 0;
        else if (!text_equal(*part, "."))
            vec_push(arena, &kept, *part);
    }
    return text_format(arena, "/%s", strings_join(arena, kept, "/"));
}

const char *path_below(const char *path, const char *directory)
{
    if (text_equal(directory, "/"))
        return path[0] == '/' ? path : NULL;
    const char *rest = text_after(path, directory);
    return rest && (*rest == '/' || !*rest) ? rest : NULL;
}
