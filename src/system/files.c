#include "system/files.h"

#include "base/path.h"
#include "system/archives.h"
#include "system/disk.h"
#include "system/mapping.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// Under another root, a file named on the command line may lie outside it. It appears here.
static const char host_mount[] = "/(host)";

struct overlay {
    const struct overlay *below;
    const char *path;
    const char *link_target; // NULL: the path has become executable
};

struct files {
    const char *root; // NULL for the live machine
    const char *directory;
    const struct overlay *overlay;
    struct archives *archives;
};

struct files *files_live(struct arena *arena)
{
    return ARENA_NEW(arena, struct files, .directory = disk_working_directory(arena),
                     .archives = archives_create(arena));
}

int files_rooted(struct arena *arena, const char *root, struct files **files)
{
    char real[PATH_MAX];
    int error = disk_real_path(root, real);
    if (error)
        return error;
    *files = files_live(arena);
    if (!files_is_directory(*files, real))
        return ENOTDIR;
    if (text_equal(real, "/"))
        return 0;
    const char *inside = path_below((*files)->directory, real);
    (*files)->root = text_copy(arena, real);
    (*files)->directory = inside && *inside ? inside : "/";
    return 0;
}

bool files_are_live(const struct files *files)
{
    return !files->root;
}

bool files_have_overlay(const struct files *files)
{
    return files->overlay;
}

const char *files_import(struct arena *arena, const struct files *files, const char *host_path)
{
    host_path = disk_import(arena, host_path);
    if (!files->root)
        return host_path;
    // Links are followed on this host only until the path enters the root.
    const char *path = files_absolute(arena, files_live(arena), host_path);
    for (size_t end = 1; end <= strlen(path); end++) {
        char real[PATH_MAX];
        if ((path[end] && path[end] != '/') || disk_real_path(text_slice(arena, path, end), real))
            continue;
        const char *inside = path_below(real, files->root);
        if (inside && !text_starts(path + end, "/.."))
            return *inside || path[end] ? text_format(arena, "%s%s", inside, path + end) : "/";
    }
    return text_format(arena, "%s%s", host_mount, path);
}

const char *files_absolute(struct arena *arena, const struct files *files, const char *path)
{
    return *path ? path_join(arena, files->directory, path) : files->directory;
}

struct files *files_in_directory(struct arena *arena, const struct files *files, const char *path)
{
    const char *real = files_real_path(arena, files, path);
    return ARENA_NEW(arena, struct files, files->root,
                     real ? real : files_absolute(arena, files, path), files->overlay,
                     files->archives);
}

struct files *files_with_link(struct arena *arena, const struct files *files, const char *link,
                              const char *target)
{
    return ARENA_NEW(arena, struct files, files->root, files->directory,
                     ARENA_NEW(arena, struct overlay, files->overlay,
                               files_absolute(arena, files, link), target),
                     files->archives);
}

struct files *files_with_executable(struct arena *arena, const struct files *files,
                                    const char *path)
{
    return files_with_link(arena, files, path, NULL);
}

struct files *files_without(struct arena *arena, const struct files *files, const char *path)
{
    return files_with_link(arena, files, path, "/proc/self/absent");
}

struct files *files_afresh(struct arena *arena, const struct files *files)
{
    return ARENA_NEW(arena, struct files, files->root, files->directory, files->overlay,
                     archives_create(arena));
}

static int concatenate(char result[PATH_MAX], const char *a, const char *b, const char *c)
{
    if (strlen(a) + strlen(b) + strlen(c) >= PATH_MAX)
        return ENAMETOOLONG;
    stpcpy(stpcpy(stpcpy(result, a), b), c);
    return 0;
}

// Walks `pending` as the kernel would after a chroot: no link and no ".." leaves the root.
static int walk_in_root(const char *root, char pending[PATH_MAX], char result[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    size_t root_length = strlen(root), length = root_length;
    memcpy(result, root, length + 1);
    const char *next = pending;
    for (int links = 0; *(next += strspn(next, "/"));) {
        size_t span = strcspn(next, "/"), parent = length;
        if (length + span + 2 > PATH_MAX)
            return ENAMETOOLONG;
        length += (size_t)sprintf(result + length, "/%.*s", (int)span, next);
        next += span;
        char target[PATH_MAX], rest[PATH_MAX];
        int error = disk_read_link(result, target);
        if (error && error != EINVAL)
            return error;
        if (!error) {
            if (++links > MOST_LINKS)
                return ELOOP;
            if (concatenate(rest, target, next, ""))
                return ENAMETOOLONG;
            next = memcpy(pending, rest, strlen(rest) + 1);
            length = target[0] == '/' ? root_length : parent;
        } else if (text_equal(result + parent, "/..")) {
            for (length = parent; length > root_length && result[--length] != '/';)
                continue;
        } else if (text_equal(result + parent, "/.")) {
            length = parent;
        }
        result[length] = 0;
    }
    return 0;
}

static int make_absolute(const struct files *files, const char *path, char result[PATH_MAX])
{
    if (path[0] == '/')
        return concatenate(result, path, "", "");
    return concatenate(result, files->directory, text_ends(files->directory, "/") ? "" : "/", path);
}

static const struct overlay *overlay_at(const struct files *files, const char *absolute)
{
    const struct overlay *overlay = files->overlay;
    while (overlay && !text_equal(overlay->path, absolute))
        overlay = overlay->below;
    return overlay;
}

// The path that this host's system calls need.
static int locate(const struct files *files, const char *path, char result[PATH_MAX])
{
    char absolute[PATH_MAX];
    int error = *path ? make_absolute(files, path, absolute) : ENOENT;
    if (error)
        return error;
    const struct overlay *overlay = overlay_at(files, absolute);
    if (overlay && overlay->link_target)
        error = make_absolute(files, overlay->link_target, absolute);
    if (error || !files->root)
        return error ? error : concatenate(result, absolute, "", "");
    const char *outside = path_below(absolute, host_mount);
    if (outside)
        return concatenate(result, outside, "", "");
    return walk_in_root(files->root, absolute, result);
}

// NOLINTNEXTLINE(misc-no-recursion): archives nest only so deep
static bool is_in_archive(const struct files *files, const char *path, struct inner_path *inner)
{
    char absolute[PATH_MAX];
    return strchr(path, '!') && !make_absolute(files, path, absolute) &&
           archives_enter(files->archives, files, absolute, inner);
}

const char *files_real_path(struct arena *arena, const struct files *files, const char *path)
{
    char located[PATH_MAX], real[PATH_MAX];
    if (locate(files, path, located) || disk_real_path(located, real))
        return NULL;
    return files_import(arena, files, text_copy(arena, real));
}

int files_stat(const struct files *files, const char *path, struct file_info *info)
{
    char located[PATH_MAX];
    struct inner_path inner;
    *info = (struct file_info){0};
    if (is_in_archive(files, path, &inner))
        return inner_stat(&inner, info);
    int error = locate(files, path, located);
    return error ? error : disk_stat(located, info);
}

bool files_is_directory(const struct files *files, const char *path)
{
    struct file_info info;
    return files_stat(files, path, &info) == 0 && info.type == FILE_DIRECTORY;
}

bool files_may_execute(const struct files *files, const char *path)
{
    char absolute[PATH_MAX], located[PATH_MAX];
    if (make_absolute(files, path, absolute) || locate(files, path, located))
        return false;
    const struct overlay *overlay = overlay_at(files, absolute);
    if (overlay && !overlay->link_target)
        return !files_mounted_noexec(files, path);
    // How an image is mounted here says nothing about where it will run.
    return disk_answers(located, files->root ? DISK_ANYONE_MAY_EXECUTE : DISK_MAY_EXECUTE);
}

static bool answers(const struct files *files, const char *path, enum disk_question question)
{
    char located[PATH_MAX];
    return locate(files, path, located) == 0 && disk_answers(located, question);
}

bool files_may_write(const struct files *files, const char *path)
{
    return answers(files, path, DISK_MAY_WRITE);
}

bool files_mounted_noexec(const struct files *files, const char *path)
{
    return !files->root && answers(files, path, DISK_MOUNTED_NOEXEC);
}

bool files_runs_privileged(const struct files *files, const char *path)
{
    return answers(files, path, DISK_GRANTS_PRIVILEGE) &&
           (files->root || !answers(files, path, DISK_MOUNTED_NOSUID));
}

int files_map_known(struct arena *arena, const struct files *files, const char *path,
                    const struct file_info *info, struct bytes *content)
{
    static const int refusals[] = {
        [FILE_DIRECTORY] = EISDIR, [FILE_PIPE] = ESPIPE, [FILE_DEVICE] = ENODEV};
    char located[PATH_MAX];
    *content = (struct bytes){0};
    struct inner_path inner;
    if (refusals[info->type])
        return refusals[info->type];
    if (is_in_archive(files, path, &inner))
        return archives_unpack(arena, files->archives, &inner, content);
    int error = locate(files, path, located);
    return error ? error : disk_map(arena, located, info->size, content);
}

int files_map(struct arena *arena, const struct files *files, const char *path,
              struct bytes *content)
{
    struct file_info info;
    *content = (struct bytes){0};
    int error = files_stat(files, path, &info);
    return error ? error : files_map_known(arena, files, path, &info, content);
}

bool files_peek(const struct files *files, const char *path, char *start, size_t size)
{
    struct file_info info;
    char located[PATH_MAX];
    return !files_stat(files, path, &info) && info.type == FILE_REGULAR &&
           !is_in_archive(files, path, &(struct inner_path){0}) && !locate(files, path, located) &&
           !disk_peek(located, start, size);
}

strings files_head_lines(struct arena *arena, const struct files *files, const char *path)
{
    enum { MOST_BYTES = 1 << 20 };
    struct bytes content;
    if (files_map(arena, files, path, &content))
        return (strings){0};
    return text_lines(arena,
                      content.size > MOST_BYTES ? bytes_slice(content, 0, MOST_BYTES) : content);
}

void files_release_pages(const struct file_info *info, struct bytes content)
{
    if (info->is_mapped)
        mapping_release(content);
}

const char *files_unpacking_trouble(const struct files *files)
{
    return archives_lacked_space(files->archives) ? zip_error_text(ENOSPC) : NULL;
}

const char *files_error_text(int error)
{
    switch (error) {
    case ESPIPE:
        return "it is a pipe, not a regular file";
    case ENODEV:
        return "it is a device, a socket or a kernel file, not a regular file";
    case EISDIR:
        return "it is a directory";
    case ELOOP:
        return "it is a loop of symbolic links";
    default:
        return zip_error_text(error) ? zip_error_text(error) : strerror(error);
    }
}

static int compare_entries(const void *a, const void *b)
{
    return strverscmp(((const struct directory_entry *)a)->name,
                      ((const struct directory_entry *)b)->name);
}

int files_list(struct arena *arena, const struct files *files, const char *path,
               directory_entries *entries)
{
    char located[PATH_MAX];
    struct inner_path inner;
    *entries = (directory_entries){0};
    if (is_in_archive(files, path, &inner))
        return inner_list(arena, &inner, entries);
    int error = locate(files, path, located);
    if (error || (error = disk_list(arena, located, entries)))
        return error;
    if (entries->count > 1)
        qsort(entries->items, entries->count, sizeof *entries->items, compare_entries);
    return 0;
}
