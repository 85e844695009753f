#include "system/disk.h"

#include "system/mapping.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

const char *disk_import(struct arena *arena, const char *written)
{
    (void)arena;
    return written;
}

const char *disk_working_directory(struct arena *arena)
{
    char directory[PATH_MAX];
    return getcwd(directory, sizeof directory) ? text_copy(arena, directory) : "/proc/self/cwd";
}

int disk_real_path(const char *path, char result[PATH_MAX])
{
    return realpath(path, result) ? 0 : errno;
}

int disk_read_link(const char *path, char target[PATH_MAX])
{
    ssize_t size = readlink(path, target, PATH_MAX - 1);
    target[size < 0 ? 0 : size] = 0;
    return size < 0 ? errno : 0;
}

int disk_stat(const char *path, struct file_info *info)
{
    struct stat status;
    if (stat(path, &status))
        return errno;
    mode_t mode = status.st_mode;
    bool sets_group = (mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
    *info = (struct file_info){
        .type = S_ISREG(mode)    ? FILE_REGULAR
                : S_ISDIR(mode)  ? FILE_DIRECTORY
                : S_ISFIFO(mode) ? FILE_PIPE
                                 : FILE_DEVICE,
        .id = {status.st_dev, status.st_ino},
        .size = (uint64_t)status.st_size,
        .anyone_may_write = mode & S_IWOTH,
        .is_sticky = mode & S_ISVTX,
        .is_setuid = mode & S_ISUID,
        .is_mapped = true,
        .changes_identity = ((mode & S_ISUID) && status.st_uid != getuid()) ||
                            (sets_group && status.st_gid != getgid()),
    };
    return 0;
}

int disk_map(struct arena *arena, const char *path, uint64_t size, struct bytes *content)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = mapping_create(arena, file, size, content);
    close(file);
    return error;
}

int disk_peek(const char *path, char *start, size_t size)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = read(file, start, size) < 0 ? errno : 0;
    close(file);
    return error;
}

int disk_list(struct arena *arena, const char *path, directory_entries *entries)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (text_among(entry->d_name, ". .."))
            continue;
        struct stat status = {.st_mode = DTTOIF(entry->d_type)};
        if (entry->d_type == DT_UNKNOWN)
            fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
        vec_add(arena, entries, text_copy(arena, entry->d_name), S_ISLNK(status.st_mode),
                S_ISDIR(status.st_mode));
    }
    closedir(directory);
    return 0;
}

static bool grants_privilege(const char *path)
{
    struct file_info info = {0};
    if (disk_stat(path, &info))
        return false;
    return (getuid() && getxattr(path, "security.capability", NULL, 0) > 0) ||
           (info.changes_identity && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1);
}

bool disk_answers(const char *path, enum disk_question question)
{
    struct stat status;
    struct statvfs mount;
    switch (question) {
    case DISK_MAY_EXECUTE:
    case DISK_MAY_WRITE:
        return access(path, question == DISK_MAY_WRITE ? W_OK : X_OK) == 0;
    case DISK_ANYONE_MAY_EXECUTE:
        return stat(path, &status) == 0 && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
    case DISK_GRANTS_PRIVILEGE:
        return grants_privilege(path);
    default:
        return statvfs(path, &mount) == 0 &&
               (mount.f_flag & (question == DISK_MOUNTED_NOEXEC ? ST_NOEXEC : ST_NOSUID));
    }
}
