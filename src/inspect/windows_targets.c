// `libs` on Windows programs and DLLs, and on the jars and wheels that hold them.
#include "base/dll_names.h"
#include "base/path.h"
#include "fix/windows_cures.h"
#include "inspect/walker.h"
#include "inspect/windows_subject.h"
#include "loader/windows_machine.h"
#include "system/glob.h"

static const char native_names[] = "*.[dD][lL][lL] *.pyd";

static struct windows_machine *machine_of(const struct walker *walker)
{
    return windows_machine_of(walker->mender.store, walker->files);
}

static const char *absolute(const struct walker *walker, const char *path)
{
    return path_normalise(walker->arena, files_absolute(walker->arena, walker->files, path));
}

static const struct pe_file *pe_of(const struct walker *walker, const char *path)
{
    return windows_read(machine_of(walker), walker->files, path);
}

static void check(struct walker *walker, struct windows_subject subject)
{
    struct arena *scratch = arena_create();
    subject.loaded_by = walker->loaded_by ? absolute(walker, walker->loaded_by) : NULL;
    subject.lists_hidden = walker->request->wants_tree;
    struct loading *facts = windows_subject_diagnose(scratch, &subject, &walker->mender);
    windows_write_lines(scratch, facts, (strings){0}, (strings){0});
    walker_conclude(walker, facts, subject.is_named);
    arena_destroy(scratch);
}

const char *walker_check_pe(struct walker *walker, const char *path, const char *name,
                            bool is_named)
{
    const struct pe_file *file = pe_of(walker, path);
    if (file->defect && is_named)
        return file->defect;
    if (!is_named && !text_matches(dll_folded(walker->arena, path), "*.dll *.exe *.pyd"))
        return NULL;
    check(walker, (struct windows_subject){WINDOWS_FILE, absolute(walker, path), name, is_named});
    return NULL;
}

// Those for the host's machine; or, with no host named, for the likeliest one that there is.
static strings choose_natives(const struct walker *walker, strings paths)
{
    const uint16_t machines[] = {walker->loaded_by ? pe_of(walker, walker->loaded_by)->machine : 0,
                                 PE_X64, PE_X86};
    for (size_t i = !walker->loaded_by; i < COUNT_OF(machines); i++) {
        strings chosen = {0};
        bool has_match = false;
        vec_each (path, paths) {
            const struct pe_file *file = pe_of(walker, *path);
            has_match |= file->machine == machines[i];
            if (file->machine == machines[i] || file->defect)
                vec_insert(walker->arena, &chosen, file->defect ? chosen.count : 0, *path);
        }
        store_trim(walker->mender.store);
        if (has_match)
            return chosen;
    }
    return (strings){0};
}

static strings find_natives(struct walker *walker, const char *folder, const char *name)
{
    strings all = glob_walk(walker->arena, walker->files, folder, native_names, SIZE_MAX);
    strings chosen = choose_natives(walker, all);
    if (chosen.count < all.count)
        walker_note_gap(walker,
                        text_format(walker->arena, "%zu DLL%s in %s", all.count - chosen.count,
                                    text_plural(all.count - chosen.count), name),
                        "for another machine, or unreadable; --loaded-by chooses the machine");
    return chosen;
}

static bool is_for_windows(const struct walker *walker)
{
    return machine_of(walker)->windows_folder ||
           (walker->loaded_by && !pe_of(walker, walker->loaded_by)->defect);
}

bool walker_check_windows_jar(struct walker *walker, const char *root, const char *name,
                              bool is_named)
{
    struct arena *arena = walker->arena;
    bool is_wanted = is_for_windows(walker);
    // On Linux, a jar that serves both systems is judged for Linux.
    if (!is_wanted &&
        (!is_named || glob_walk(arena, walker->files, root, "*.so *.so.*", SIZE_MAX).count))
        return false;
    root = absolute(walker, root);
    strings natives = find_natives(walker, root, name);
    if (natives.count)
        check(walker,
              (struct windows_subject){WINDOWS_JAR, root, name, is_named, .natives = natives});
    return natives.count;
}

static bool has_windows_wheel(const struct walker *walker, const char *root)
{
    struct arena *scratch = arena_create();
    strings paths = glob_below(scratch, walker->files, root, "*.dist-info/WHEEL");
    bool has_one = false, has_linux_one = false;
    vec_each (path, paths) {
        struct bytes content;
        files_map(scratch, walker->files, *path, &content);
        has_one |= bytes_find(content, "-win_").size || bytes_find(content, "-win32").size;
        if ((has_linux_one = bytes_find(content, "linux").size))
            break;
    }
    arena_destroy(scratch);
    return has_one && !has_linux_one;
}

bool walker_check_windows_site(struct walker *walker, const char *root, const char *name,
                               bool is_named)
{
    struct arena *arena = walker->arena;
    root = absolute(walker, root);
    if (!text_ends(root, "/Lib/site-packages") && !has_windows_wheel(walker, root))
        return false;
    bool is_wheel = text_ends(root, "!");
    int64_t checked = walker->survey->files_checked;
    directory_entries entries;
    files_list(arena, walker->files, root, &entries);
    vec_each (entry, entries) {
        const char *path = path_join(arena, root, entry->name);
        const char *shown = is_wheel ? name : path_join(arena, name, entry->name);
        // A package's bundled DLLs are judged through its extensions.
        strings natives = entry->is_directory && !text_ends(path, ".libs")
                              ? find_natives(walker, path, shown)
                              : (strings){0};
        if (text_ends(path, ".pyd"))
            vec_push(arena, &natives, path);
        if (natives.count)
            check(walker, (struct windows_subject){
                              WINDOWS_PACKAGE, root, shown, is_named && is_wheel,
                              text_slice(arena, entry->name, strcspn(entry->name, ".")), natives});
    }
    return walker->survey->files_checked > checked;
}
