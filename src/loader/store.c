#include "loader/store.h"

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
    image->error = files_map(store->arena, files, path, &image->content);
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

bool image_is_noexec(struct image *image, const struct files *files, const char *path)
{
    if (!image->noexec_is_known)
        image->is_noexec = files_mounted_noexec(files, path);
    image->noexec_is_known = true;
    return image->is_noexec;
}

void store_trim(const struct store *store)
{
    enum { RESIDENT_LIMIT = 96 << 20 };
    if (host_resident_bytes() < RESIDENT_LIMIT)
        return;
    vec_each (image, store->images)
        files_release_pages((*image)->content);
}
