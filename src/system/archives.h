// For the file layer's own use: archives as folders. "app.jar!/lib/x.jar!/libx.so" is a file.
#pragma once

#include "system/files.h"
#include "system/zip.h"

struct archives;

struct archives *archives_create(struct arena *arena);

// A path inside an archive.
struct inner_path {
    struct zip *zip;
    int error;                       // why the archive cannot be read
    const struct zip_member *member; // NULL for a folder, or for nothing
    zip_members below;               // if it is a folder
    size_t prefix_length;            // of their names
};

// False if the absolute path leads into no archive.
bool archives_enter(struct archives *archives, const struct files *files, const char *path,
                    struct inner_path *inner);

int archives_unpack(struct arena *arena, struct archives *archives, const struct inner_path *inner,
                    struct bytes *content);
bool archives_lacked_space(const struct archives *archives);

int inner_stat(const struct inner_path *inner, struct file_info *info);
int inner_list(struct arena *arena, const struct inner_path *inner, directory_entries *entries);
