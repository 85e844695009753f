#include "loader/windows_machine.h"

#include "base/dll_names.h"
#include "base/path.h"

#include <errno.h>

struct listing {
    int error;
    strings paths;
    struct map by_name; // folded
};

struct windows_machine *windows_machine_of(struct store *store, const struct files *files)
{
    if (store->windows)
        return store->windows;
    const struct windows_host *host = windows_host_read(store->arena);
    bool is_live = files_are_live(files);
    struct windows_machine *machine = store->windows =
        ARENA_NEW(store->arena, struct windows_machine, store, is_live ? host : NULL,
                  host && is_live, host || !is_live);
    const char *folder =
        windows_locate(machine, files, machine->host ? host->system_root : "C:\\Windows");
    if (folder && files_is_directory(files, folder)) {
        machine->windows_folder = folder;
        machine->system32 = windows_find(machine, files, folder, "System32");
        machine->syswow64 = windows_find(machine, files, folder, "SysWOW64");
    }
    return machine;
}

static const struct listing *listing_of(struct windows_machine *machine, const struct files *files,
                                        const char *folder)
{
    struct arena *arena = machine->store->arena;
    struct listing **slot = (struct listing **)map_slot(arena, &machine->listings, folder);
    if (*slot)
        return *slot;
    struct listing *listing = *slot = arena_alloc(arena, sizeof **slot);
    directory_entries entries;
    listing->error = files_list(arena, files, folder, &entries);
    while (entries.count--) {
        const char *name = entries.items[entries.count].name;
        const char *path = *vec_push(arena, &listing->paths, path_join(arena, folder, name));
        *map_slot(arena, &listing->by_name, dll_folded(arena, name)) = (void *)path;
    }
    return listing;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

static const char *find_entry(struct windows_machine *machine, const struct files *files,
                              const char *folder, const char *name)
{
    struct arena *arena = machine->store->arena;
    const struct listing *listing = listing_of(machine, files, folder);
    const char *path = map_get(&listing->by_name, dll_folded(arena, name));
    // Only the file system knows short names, the case of other alphabets, and closed folders.
    bool is_doubtful = listing->error == EACCES || strchr(name, '~') || !is_ascii(name);
    struct file_info info;
    if (!path && is_doubtful)
        path = path_join(arena, folder, name);
    return path && (is_doubtful || files_have_overlay(files)) && files_stat(files, path, &info)
               ? NULL
               : path;
}

const char *windows_find(struct windows_machine *machine, const struct files *files,
                         const char *folder, const char *name)
{
    if (folder && !strpbrk(name, "/\\"))
        return find_entry(machine, files, folder, name);
    strings parts = text_words(machine->store->arena, name, "/\\");
    vec_each (part, parts)
        folder = folder ? find_entry(machine, files, folder, *part) : NULL;
    return folder;
}

strings windows_list(struct windows_machine *machine, const struct files *files, const char *folder,
                     const char *patterns)
{
    struct arena *arena = machine->store->arena;
    strings paths = folder ? listing_of(machine, files, folder)->paths : (strings){0}, found = {0};
    vec_each (path, paths)
        if (text_matches(dll_folded(arena, path_name(*path)), patterns))
            vec_push(arena, &found, *path);
    return found;
}

static const char *in_its_own_case(struct windows_machine *machine, const struct files *files,
                                   const char *path)
{
    struct arena *arena = machine->store->arena;
    struct file_info info;
    if (files_stat(files, path, &info) == 0)
        return path;
    const char *found = machine->is_on_windows ? NULL : windows_find(machine, files, "/", path);
    return found ? found : text_copy(arena, path);
}

const char *windows_locate(struct windows_machine *machine, const struct files *files,
                           const char *written)
{
    struct arena *arena = machine->store->arena;
    const char *path = text_replace(arena, written, "\\", "/");
    if (machine->is_on_windows) {
        path = files_import(arena, files, path);
    } else if (path_has_drive(path) || text_starts(written, "\\\\")) {
        if (!machine->has_drive || (*path != 'c' && *path != 'C'))
            return NULL;
        path = text_format(arena, "/%s", path + 2);
    }
    path = path_normalise(arena, files_absolute(arena, files, path));
    return in_its_own_case(machine, files, path);
}

const char *windows_spell(struct arena *arena, const struct windows_machine *machine,
                          const char *path)
{
    if (!path || !machine->has_drive || *path != '/' || text_starts(path, "/(host)"))
        return path;
    const char *share = text_after(path, "/UNC:");
    path = text_format(arena, "%s%s",
                       !machine->is_on_windows ? "C:"
                       : share                 ? "/"
                                               : "",
                       !machine->is_on_windows ? path
                       : share                 ? share
                                               : path + 1);
    return text_replace(arena, text_ends(path, ":") ? text_format(arena, "%s/", path) : path, "/",
                        "\\");
}

const struct pe_file *windows_read(struct windows_machine *machine, const struct files *files,
                                   const char *path)
{
    struct arena *arena = machine->store->arena;
    struct image *image = store_image(machine->store, files, path);
    if (!image->pe)
        image->pe = image->error ? ARENA_NEW(arena, struct pe_file, files_error_text(image->error))
                                 : pe_file_read(arena, image->content);
    return image->pe;
}

const char *windows_variable(struct arena *arena, strings environment, const char *name)
{
    const char *prefix = dll_folded(arena, text_format(arena, "%s=", name)), *value = NULL;
    vec_each (assignment, environment)
        if (text_starts(dll_folded(arena, *assignment), prefix))
            value = *assignment + strlen(prefix);
    return value;
}

strings windows_entries(struct arena *arena, const struct windows_machine *machine,
                        const char *list)
{
    // From Linux, a list of this host's folders may be written in the usual way.
    bool has_colons = list && !machine->is_on_windows && *list == '/' && !strchr(list, ';');
    return text_words(arena, list ? text_replace(arena, list, "\"", "") : NULL,
                      has_colons ? ":" : ";");
}
