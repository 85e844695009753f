// For files.c: this host's own file system, one implementation for each operating system.
// Paths have forward slashes; on Windows, C:\a is /C:/a. Functions return 0 or an errno value.
#pragma once

#include "system/files.h"

#include <limits.h>

// A path as the user wrote it, in the form above.
const char *disk_import(struct arena *arena, const char *written);
const char *disk_working_directory(struct arena *arena);
int disk_real_path(const char *path, char result[PATH_MAX]);
// EINVAL for something that exists and is no link.
int disk_read_link(const char *path, char target[PATH_MAX]);
int disk_stat(const char *path, struct file_info *info);
int disk_map(struct arena *arena, const char *path, uint64_t size, struct bytes *content);
// Reads up to `size` bytes from the start of a regular file.
int disk_peek(const char *path, char *start, size_t size);
// In no order.
int disk_list(struct arena *arena, const char *path, directory_entries *entries);

enum disk_question {
    DISK_MAY_EXECUTE,
    DISK_ANYONE_MAY_EXECUTE,
    DISK_MAY_WRITE,
    DISK_MOUNTED_NOEXEC,
    DISK_MOUNTED_NOSUID,
    DISK_GRANTS_PRIVILEGE,
};
bool disk_answers(const char *path, enum disk_question question);
