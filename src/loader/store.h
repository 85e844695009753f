// Files that have been read, kept so that a library shared by many programs is read once.
#pragma once

#include "base/map.h"
#include "formats/elf_symbols.h"
#include "system/files.h"

struct image {
    int error; // an errno value if the path could not be read; nothing else is then set
    struct file_info info;
    struct bytes content;
    const struct elf_file *elf;

    // Left here by the other parts of the loader, for the next program that loads this file.
    const struct pe_file *pe;
    const struct runtime *runtime;
    struct binding *binding;
    uint64_t scope_stamp;
};

struct store {
    struct arena *arena;
    struct map by_path, by_id;
    struct map directories;
    VEC(struct image *) images;
    struct {
        const char *folder;
        uint64_t device;
    } last_executable;
    uint64_t scope_stamp;
    struct windows_machine *windows;
};

struct store *store_create(struct arena *arena);
// Never NULL. A store serves one root, with or without overlays.
struct image *store_image(struct store *store, const struct files *files, const char *path);
// Reads many files at once that store_image will probably be asked for.
void store_read_ahead(struct arena *scratch, struct store *store, const struct files *files,
                      strings paths);
bool store_is_noexec(struct store *store, const struct files *files, const struct image *image,
                     const char *path);
// These read a whole file, and keep little of it in memory. `region` is part of the content.
bool image_holds_string(const struct image *image, struct bytes region, const char *text);
bool images_are_equal(const struct image *a, const struct image *b);
// Gives back the mapped pages once the process has grown large.
void store_trim(const struct store *store);
