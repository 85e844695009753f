#include "fix/inventory.h"

#include "base/path.h"
#include "system/host.h"

// "libfoo" for libfoo.so and libfoo.so.1.2; NULL for what is not named like a library.
static const char *stem_of(struct arena *arena, const char *name)
{
    for (const char *at = name; (at = strstr(at, ".so")); at++)
        if (!at[3] || at[3] == '.')
            return text_slice(arena, name, (size_t)(at - name));
    return NULL;
}

static void add_place(struct arena *arena, struct inventory *inventory, const struct files *files,
                      struct place place)
{
    struct file_info info;
    // Anyone could have put a library in /tmp.
    if (files_stat(files, place.folder, &info) || info.type != FILE_DIRECTORY ||
        (info.anyone_may_write && info.is_sticky))
        return;
    void **seen = map_slot_bytes(arena, &inventory->folders_seen, &info.id, sizeof info.id);
    directory_entries entries;
    if (*seen || files_list(arena, files, place.folder, &entries))
        return;
    *seen = inventory;
    vec_each (entry, entries) {
        const char *stem = entry->is_directory ? NULL : stem_of(arena, entry->name);
        if (!stem)
            continue;
        stock **kin = (stock **)map_slot(arena, &inventory->by_stem, stem);
        if (!*kin)
            *kin = arena_alloc(arena, sizeof **kin);
        struct stocked file = {path_join(arena, place.folder, entry->name), place.origin};
        vec_push(arena, *kin, file);
        vec_push(arena, &inventory->all, file);
    }
}

void inventory_add(struct arena *arena, struct inventory *inventory, const struct files *files,
                   places list, double deadline)
{
    vec_each (place, list)
        if (host_clock() < deadline)
            add_place(arena, inventory, files, *place);
}

stock inventory_kin(struct arena *arena, const struct inventory *inventory, const char *name)
{
    const char *stem = stem_of(arena, name);
    const stock *kin = stem ? map_get(&inventory->by_stem, stem) : NULL;
    return kin ? *kin : (stock){0};
}
