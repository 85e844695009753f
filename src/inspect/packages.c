// `libs` on wheels, site-packages folders and jars.
#include "base/path.h"
#include "inspect/walker.h"
#include "loader/interpreter.h"
#include "loader/java.h"
#include "loader/python.h"
#include "system/cpu.h"
#include "system/glob.h"

enum { MOST_ENTRIES = 500000 };

static const struct image *image_at(const struct walker *walker, const char *path)
{
    return store_image(walker->mender.store, walker->files, path);
}

static void note_gap(struct walker *walker, const char *what, const char *why)
{
    gaps_add(walker->arena, &walker->survey->gaps, text_copy(walker->arena, what),
             text_copy(walker->arena, why));
}

// A sound one shows what kind of host they need. Without any, the first is reported as it is.
static bool choose_example(struct walker *walker, struct subject *subject)
{
    vec_each (path, subject->members) {
        const struct elf_file *file = image_at(walker, *path)->elf;
        subject->like = *path;
        if (file && !file->defect && file->machine)
            return true;
    }
    struct loading facts = {.target = subject->name};
    vec_each (path, subject->members) {
        const struct image *image = image_at(walker, *path);
        vec_add(walker->arena, &facts.faults, FAULT_LIBRARY_INVALID, *path, .path = *path,
                .detail = image->error         ? files_error_text(image->error)
                          : image->elf->defect ? image->elf->defect
                                               : "it is for another machine");
    }
    walker_keep(walker, &facts, false);
    return false;
}

static void check_package(struct walker *walker, struct subject subject, strings libraries)
{
    struct arena *arena = walker->arena;
    vec_each (path, libraries) {
        // Most bundled libraries are named lib*, and need not be unpacked to tell.
        if (text_starts(path_name(*path), "lib") && !text_matches(*path, "*.cpython-* *.abi3.so") &&
            strchr(*path, '!'))
            continue;
        const struct elf_file *file = image_at(walker, *path)->elf;
        if (file && !file->defect && !interpreter_could_run(arena, walker->files, file))
            note_gap(walker, subject.name,
                     text_format(arena, "it has extensions for %s",
                                 elf_architecture_name(arena, file->architecture)));
        else if (text_matches(*path, "*.cpython-* *.abi3.so") ||
                 (file && python_is_extension(arena, file, *path)))
            vec_push(arena, &subject.members, *path);
        store_trim(walker->mender.store);
    }
    if (subject.members.count && choose_example(walker, &subject))
        walker_check(walker, subject);
    if (subject.members.count < libraries.count)
        note_gap(walker, "libraries that no Python extension loads",
                 "what opens them, and how, is not known");
}

void walker_check_site(struct walker *walker, const char *root, const char *name, bool is_named)
{
    struct arena *arena = walker->arena;
    directory_entries entries;
    bool is_wheel = text_ends(root, "!");
    root = path_normalise(arena, files_absolute(arena, walker->files, root));
    files_list(arena, walker->files, root, &entries);
    size_t native_count = 0;
    vec_each (entry, entries) {
        const char *path = path_join(arena, root, entry->name);
        bool is_package = files_is_directory(walker->files, path);
        strings libraries =
            is_package ? glob_walk(arena, walker->files, path, "*.so", MOST_ENTRIES) : (strings){0};
        if (!is_package && text_ends(path, ".so"))
            vec_push(arena, &libraries, path);
        native_count += libraries.count;
        const struct subject subject = {.file = root,
                                        .package = is_package ? text_copy(arena, entry->name) : "",
                                        .name =
                                            is_wheel ? name : path_join(arena, name, entry->name),
                                        .is_named = is_named && is_wheel};
        check_package(walker, subject, libraries);
    }
    // A package of pure Python has been checked too: there is nothing in it to go wrong.
    if (!native_count && is_named &&
        !glob_walk(arena, walker->files, root, "*.pyd *.dll *.dylib *.so.*", MOST_ENTRIES).count)
        walker->survey->files_checked++;
}

void walker_check_jar(struct walker *walker, const char *root, const char *name, bool is_named)
{
    struct arena *arena = walker->arena;
    const struct load_request request = {walker->mender.store, walker->files};
    const struct elf_file *host =
        image_at(walker, walker->loaded_by ? walker->loaded_by : "/bin/sh")->elf;
    const struct elf_machine *machine =
        host && host->machine ? host->machine : elf_machine_of(cpu_of_host()->machine);
    strings foreign = {0};
    struct subject subject = {.file = root, .name = name, .is_named = is_named};
    subject.members = java_list_natives(arena, &request, root, machine, &foreign);
    if (subject.members.count && choose_example(walker, &subject))
        walker_check(walker, subject);
    else if (!subject.members.count && foreign.count)
        note_gap(walker, name, "its native libraries are all for other platforms");
    else if (!subject.members.count)
        walker->survey->files_checked += is_named;
}
