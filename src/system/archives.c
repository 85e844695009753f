#include "system/archives.h"

#include "base/map.h"
#include "base/path.h"

#include <errno.h>

enum { MOST_NESTING = 4 };

struct archives {
    struct arena *arena;
    struct map by_path;
    bool lacked_space;
};

struct opened {
    bool is_file;
    int error;
    struct zip *zip;
};

struct archives *archives_create(struct arena *arena)
{
    return ARENA_NEW(arena, struct archives, .arena = arena);
}

static const struct opened *open_archive(struct archives *archives, const struct files *files,
                                         const char *path)
{
    struct opened *opened = map_get(&archives->by_path, path);
    if (opened)
        return opened;
    struct file_info info;
    struct bytes content;
    opened = arena_alloc(archives->arena, sizeof *opened);
    opened->is_file = files_stat(files, path, &info) == 0 && info.type == FILE_REGULAR;
    if (opened->is_file && !(opened->error = files_map(archives->arena, files, path, &content)))
        opened->error = zip_open(archives->arena, content, info.is_mapped, &opened->zip);
    return *map_slot(archives->arena, &archives->by_path, path) = opened;
}

// The last "!" that ends a component.
static const char *find_mark(const char *path, int *count)
{
    const char *mark = NULL;
    for (const char *at = path; (at = strchr(at, '!')); at++) {
        if (!at[1] || at[1] == '/') {
            mark = at;
            ++*count;
        }
    }
    return mark;
}

bool archives_enter(struct archives *archives, const struct files *files, const char *path,
                    struct inner_path *inner)
{
    int depth = 0;
    const char *mark = find_mark(path, &depth);
    *inner = (struct inner_path){.error = EMLINK};
    if (!mark || depth > MOST_NESTING)
        return mark;
    struct arena *scratch = arena_create();
    const struct opened *opened =
        open_archive(archives, files, text_slice(scratch, path, (size_t)(mark - path)));
    *inner = (struct inner_path){opened->zip, opened->error};
    if (opened->is_file && !opened->error) {
        const char *name = path_normalise(scratch, mark + 1) + 1;
        inner->member = zip_find(inner->zip, name);
        const char *prefix = *name ? text_format(scratch, "%s/", name) : "";
        inner->below = zip_below(inner->zip, prefix);
        inner->prefix_length = strlen(prefix);
    }
    arena_destroy(scratch);
    return opened->is_file;
}

int archives_unpack(struct arena *arena, struct archives *archives, const struct inner_path *inner,
                    struct bytes *content)
{
    int error = zip_unpack(arena, inner->zip, inner->member, content);
    archives->lacked_space |= error == ENOSPC;
    return error;
}

bool archives_lacked_space(const struct archives *archives)
{
    return archives->lacked_space;
}

int inner_stat(const struct inner_path *inner, struct file_info *info)
{
    const struct zip_member *member = inner->member;
    if (inner->error || (!member && !inner->below.count && inner->prefix_length))
        return inner->error ? inner->error : ENOENT;
    *info = (struct file_info){
        .type = member ? FILE_REGULAR : FILE_DIRECTORY,
        .id = {UINT64_MAX - (member ? 0 : 1 + inner->prefix_length),
               (uintptr_t)(member ? member : inner->below.items)},
        .size = member ? member->size : 0,
        .is_mapped = member && member->size > ZIP_LARGEST_IN_MEMORY,
    };
    return 0;
}

int inner_list(struct arena *arena, const struct inner_path *inner, directory_entries *entries)
{
    struct file_info info = {0};
    int error = inner_stat(inner, &info);
    if (error || info.type != FILE_DIRECTORY)
        return error ? error : ENOTDIR;
    vec_each (member, inner->below) {
        const char *name = member->name + inner->prefix_length;
        size_t length = strcspn(name, "/");
        bool is_repeat = entries->count && strncmp(vec_last(*entries).name, name, length) == 0 &&
                         !vec_last(*entries).name[length];
        if (is_repeat)
            continue;
        if (name[length])
            name = text_slice(arena, name, length);
        if (length && !text_among(name, ". .."))
            vec_add(arena, entries, name, false,
                    member->name[inner->prefix_length + length] == '/');
    }
    return 0;
}
