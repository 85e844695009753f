#include "loader/store.h"

#include "base/path.h"
#include "system/host.h"
#include "system/parallel.h"

struct store *store_create(struct arena *arena)
{
    return ARENA_NEW(arena, struct store, .arena = arena);
}

static void fill(struct arena *arena, const struct files *files, const char *path,
                 struct image *image)
{
    image->error = files_map_known(arena, files, path, &image->info, &image->content);
    if (!image->error)
        image->elf = elf_file_read(arena, image->content);
}

// The store's image of that file, which is `image` itself if the file is new to it.
static struct image *admit(struct store *store, struct image *image)
{
    void **slot =
        map_slot_bytes(store->arena, &store->by_id, &image->info.id, sizeof image->info.id);
    if (!*slot) {
        *slot = image;
        vec_push(store->arena, &store->images, image);
    }
    return *slot;
}

static struct image *read_image(struct store *store, const struct files *files, const char *path)
{
    struct image *image = arena_alloc(store->arena, sizeof *image);
    if ((image->error = files_stat(files, path, &image->info)))
        return image;
    struct image *known = admit(store, image);
    if (known == image)
        fill(store->arena, files, path, image);
    return known;
}

struct reading {
    const struct files *files;
    const char *path;
    struct arena *arena;
    struct image *image;
};

static void read_apart(void *readings, size_t index)
{
    struct reading *reading = (struct reading *)readings + index;
    struct image *image = reading->image;
    reading->arena = arena_create();
    if (!(image->error = files_stat(reading->files, reading->path, &image->info)))
        fill(reading->arena, reading->files, reading->path, image);
}

void store_read_ahead(struct arena *scratch, struct store *store, const struct files *files,
                      strings paths)
{
    enum { FEWEST_WORTH_THREADS = 32 };
    VEC(struct reading) readings = {0};
    vec_each (path, paths) // archives are opened by one thread only
        if (**path == '/' && !strchr(*path, '!') && !map_get(&store->by_path, *path))
            vec_add(scratch, &readings, files, *path);
    if (readings.count < FEWEST_WORTH_THREADS || files_have_overlay(files))
        return;
    vec_each (reading, readings)
        reading->image = arena_alloc(store->arena, sizeof *reading->image);
    parallel_for(readings.count, read_apart, readings.items);
    vec_each (reading, readings) {
        arena_adopt(store->arena, reading->arena);
        if (!reading->image->error)
            *map_slot(store->arena, &store->by_path, reading->path) = admit(store, reading->image);
    }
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

enum { STRIDE = 16 << 20 };

bool image_holds_string(const struct image *image, struct bytes region, const char *text)
{
    const size_t window = STRIDE + strlen(text);
    bool holds = false;
    for (; region.size && !holds; region = bytes_from(region, STRIDE)) {
        holds = bytes_hold_string(
            bytes_slice(region, 0, region.size < window ? region.size : window), text);
        if (region.size > STRIDE)
            files_release_pages(&image->info, image->content);
    }
    return holds;
}

bool images_are_equal(const struct image *a, const struct image *b)
{
    bool are_equal = a->content.size == b->content.size;
    for (size_t at = 0; are_equal && at < a->content.size; at += STRIDE) {
        size_t left = a->content.size - at;
        are_equal =
            memcmp(a->content.data + at, b->content.data + at, left < STRIDE ? left : STRIDE) == 0;
        files_release_pages(&a->info, a->content);
        files_release_pages(&b->info, b->content);
    }
    return are_equal;
}

void store_trim(const struct store *store)
{
    enum { RESIDENT_LIMIT = 96 << 20 };
    if (host_resident_bytes() < RESIDENT_LIMIT)
        return;
    vec_each (image, store->images)
        files_release_pages(&(*image)->info, (*image)->content);
}
