#include "loader/store.h"

#include "base/path.h"
#include "system/host.h"

struct store *store_create(struct arena *arena)
{
    return ARENA_NEW(arena, struct store, .arena = arena);
}

static struct image *read_image(struct store *store, const struct files *files, const char *path)
{
    struct file_info info;
    int error = files_stat(files, path, &info);
    if (error)
        return ARENA_NEW(store->arena, struct image, .error = error);
    void **slot = map_slot_bytes(store->arena, &store->by_id, &info.id, sizeof info.id);
    if (*slot)
        return *slot;
    struct image *image = *slot = ARENA_NEW(store->arena, struct image, .info = info);
    image->error = files_map_known(store->arena, files, path, &info, &image->content);
    if (!image->error) {
        image->elf = elf_file_read(store->arena, image->content);
        vec_push(store->arena, &store->images, image);
    }
    return image;
}

struct image *store_image(struct store *store, const struct files *files, const char *path)
{
    if (files_have_overlay(files) || !*path)
        return read_image(store, files, path);
    void **slot =
        map_slot(store->arena, &store->by_path, files_absolute(store->arena, files, path));
    if (!*slot)
        *slot = read_image(store, files, path);
    return *slot;
}

// Files of one folder and device share a mount, so one answer serves them all.
bool store_is_noexec(struct store *store, const struct files *files, const struct image *image,
                     const char *path)
{
    size_t length = (size_t)(path_name(path) - path);
    if (store->last_executable.folder && image->info.id.device == store->last_executable.device &&
        strncmp(path, store->last_executable.folder, length) == 0 &&
        !store->last_executable.folder[length])
        return false;
    if (files_mounted_noexec(files, path))
        return true;
    store->last_executable.folder = path[0] == '/' ? text_slice(store->arena, path, length) : NULL;
    store->last_executable.device = image->info.id.device;
    return false;
}

void store_trim(const struct store *store)
{
    enum { RESIDENT_LIMIT = 96 << 20 };
    if (host_resident_bytes() < RESIDENT_LIMIT)
        return;
    vec_each (image, store->images)
        files_release_pages(&(*image)->info, (*image)->content);
}
