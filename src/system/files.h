// The files being judged: the live machine's or another root's, perhaps under an overlay that
// holds a trial fix. An archive's name with "!" after it is a folder. Functions that can fail
// return 0 or an errno value.
#pragma once

#include "base/text.h"

struct files;

enum file_type { FILE_REGULAR, FILE_DIRECTORY, FILE_PIPE, FILE_DEVICE };

struct file_id {
    uint64_t device, inode;
};

struct file_info {
    enum file_type type;
    struct file_id id;
    uint64_t size;
    bool anyone_may_write, is_sticky, is_setuid;
    bool is_mapped;        // and not copied, when it is read
    bool changes_identity; // executing it would give this user another user or group ID
};

struct directory_entry {
    const char *name;
    bool is_link, is_directory; // a link to a directory is only a link
};
typedef VEC(struct directory_entry) directory_entries;

struct files *files_live(struct arena *arena);
int files_rooted(struct arena *arena, const char *root, struct files **files);
bool files_are_live(const struct files *files);
bool files_have_overlay(const struct files *files);

// The path that names a path of this host among `files`.
const char *files_import(struct arena *arena, const struct files *files, const char *host_path);

// Copies of `files` with one change, which nothing on disk sees.
struct files *files_in_directory(struct arena *arena, const struct files *files, const char *path);
struct files *files_with_link(struct arena *arena, const struct files *files, const char *link,
                              const char *target);
struct files *files_with_executable(struct arena *arena, const struct files *files,
                                    const char *path);

struct files *files_without(struct arena *arena, const struct files *files, const char *path);
// A copy whose archives stay open only as long as `arena`.
struct files *files_afresh(struct arena *arena, const struct files *files);

const char *files_absolute(struct arena *arena, const struct files *files, const char *path);
// Resolves every link. NULL if the path leads nowhere.
const char *files_real_path(struct arena *arena, const struct files *files, const char *path);

int files_stat(const struct files *files, const char *path, struct file_info *info);
bool files_is_directory(const struct files *files, const char *path);
bool files_may_execute(const struct files *files, const char *path);
bool files_may_write(const struct files *files, const char *path);
bool files_mounted_noexec(const struct files *files, const char *path);
// Whether the kernel would run the program in secure mode, where the loader distrusts the user.
bool files_runs_privileged(const struct files *files, const char *path);

// Maps a regular file until the arena ends. Anything else is refused without being opened.
int files_map(struct arena *arena, const struct files *files, const char *path,
              struct bytes *content);
// The same, for a caller that already has the file's details.
int files_map_known(struct arena *arena, const struct files *files, const char *path,
                    const struct file_info *info, struct bytes *content);
// Reads up to `size` bytes from the start of a file on disk, at a fraction of the cost of mapping
// it. False for any other file, and for one that cannot be read.
bool files_peek(const struct files *files, const char *path, char *start, size_t size);
// The non-empty lines in the first megabyte of a text file; none if it cannot be read.
strings files_head_lines(struct arena *arena, const struct files *files, const char *path);
// Gives back the memory behind a mapping, which stays valid.
void files_release_pages(const struct file_info *info, struct bytes content);
// Why some member of an archive could not be read, through no fault of its own; or NULL.
const char *files_unpacking_trouble(const struct files *files);
// Why a file cannot be read, for an error from files_map or files_stat.
const char *files_error_text(int error);

// Sorted by name.
int files_list(struct arena *arena, const struct files *files, const char *path,
               directory_entries *entries);
