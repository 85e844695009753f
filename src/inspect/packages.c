// `libs` on wheels, site-packages folders and jars.
#include "base/path.h"
#include "inspect/walker.h"
#include "loader/interpreter.h"
#include "loader/java.h"
#include "loader/python.h"
#include "system/cpu.h"
#include "system/glob.h"

static const struct image *image_at(const struct walker *walker, const char *path)
{
    return store_image(walker->mender.store, walker->files, path);
}

// A sound one shows what kind of host they need. Without any, they are reported as they are.
// With no `machine`, any will do.
static bool choose_example(struct walker *walker, struct subject *subject,
                           const struct elf_machine *machine)
{
    struct arena *arena = walker->arena;
    struct loading facts = {.target = subject->name};
    vec_each (path, subject->members) {
        const struct image *image = image_at(walker, *path);
        const char *defect = image->error ? files_error_text(image->error) : image->elf->defect;
        subject->like = *path;
        if (!defect && image->elf->machine && (!machine || image->elf->machine == machine))
            return true;
        vec_add(arena, &facts.faults, defect ? FAULT_LIBRARY_INVALID : FAULT_WRONG_ARCHITECTURE,
                path_name(*path), subject->name, *path,
                .detail = defect
                              ? defect
                              : text_format(arena, "it is for %s",
                                            elf_architecture_name(arena, image->elf->architecture)),
                .is_opened = true);
    }
    subject_excuse_unpacking(arena, walker->files, &facts);
    walker->survey->is_unjudged |= facts.is_unjudged;
    walker_keep(walker, &facts, false);
    return false;
}

static bool is_foreign(struct walker *walker, const char *name, const struct elf_file *file)
{
    if (!file || file->defect || interpreter_could_run(walker->arena, walker->files, file))
        return false;
    walker_note_gap(walker, name,
                    text_format(walker->arena, "it has native code for %s",
                                elf_architecture_name(walker->arena, file->architecture)));
    return true;
}

// Returns the number of its extensions.
static size_t check_package(struct walker *walker, struct subject subject, strings libraries)
{
    struct arena *arena = walker->arena;
    vec_each (path, libraries) {
        // Most bundled libraries are named lib*, and need not be unpacked to tell.
        if (text_starts(path_name(*path), "lib") && !text_matches(*path, "*.cpython-* *.abi3.so") &&
            strchr(*path, '!'))
            continue;
        const struct elf_file *file = image_at(walker, *path)->elf;
        if (!is_foreign(walker, subject.name, file) &&
            (text_matches(*path, "*.cpython-* *.abi3.so") ||
             (file && python_is_extension(arena, file, *path))))
            vec_push(arena, &subject.members, *path);
        store_trim(walker->mender.store);
    }
    if (subject.members.count && choose_example(walker, &subject, NULL))
        walker_check(walker, subject);
    if (subject.members.count < libraries.count && (subject.members.count || !subject.is_named))
        walker_note_gap(walker, "libraries that no Python extension loads",
                        "what opens them, and how, is not known");
    return subject.members.count;
}

// NVIDIA's wheels hold only libraries, for other packages or ctypes to load.
static void check_libraries_alone(struct walker *walker, struct subject subject)
{
    strings paths =
        glob_walk(walker->arena, walker->files, subject.file, "*.so *.so.[0-9]*", SIZE_MAX);
    vec_each (path, paths) {
        const struct elf_file *file = image_at(walker, *path)->elf;
        // A library's link name may be a linker script.
        if ((!file || file->role == ELF_LIBRARY) && !is_foreign(walker, subject.name, file))
            vec_push(walker->arena, &subject.members, *path);
        store_trim(walker->mender.store);
    }
    if (subject.members.count && choose_example(walker, &subject, NULL))
        walker_check(walker, subject);
}

void walker_check_site(struct walker *walker, const char *root, const char *name, bool is_named)
{
    struct arena *arena = walker->arena;
    directory_entries entries;
    bool is_wheel = text_ends(root, "!");
    root = path_normalise(arena, files_absolute(arena, walker->files, root));
    files_list(arena, walker->files, root, &entries);
    size_t extension_count = 0;
    vec_each (entry, entries) {
        const char *path = path_join(arena, root, entry->name);
        bool is_package = files_is_directory(walker->files, path);
        strings libraries =
            is_package ? glob_walk(arena, walker->files, path, "*.so", SIZE_MAX) : (strings){0};
        if (!is_package && text_ends(path, ".so"))
            vec_push(arena, &libraries, path);
        const struct subject subject = {.file = root,
                                        .package = is_package ? text_copy(arena, entry->name) : "",
                                        .name =
                                            is_wheel ? name : path_join(arena, name, entry->name),
                                        .is_named = is_named && is_wheel};
        extension_count += check_package(walker, subject, libraries);
    }
    if (is_wheel && !extension_count)
        check_libraries_alone(
            walker,
            (struct subject){.file = root, .package = "", .name = name, .is_named = is_named});
    // A package of pure Python has been checked too: there is nothing in it to go wrong.
    if (!extension_count && is_named &&
        !glob_walk(arena, walker->files, root, "*.pyd *.dll *.dylib *.so *.so.*", SIZE_MAX).count)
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
    gaps unread = {0};
    struct subject subject = {.file = root, .name = name, .is_named = is_named};
    subject.members = java_list_natives(arena, &request, root, machine, &foreign, &unread);
    vec_each (gap, unread)
        walker_note_gap(walker, gap->what, gap->why);
    walker->survey->is_unjudged |= unread.count && is_named;
    if (subject.members.count && choose_example(walker, &subject, machine))
        walker_check(walker, subject);
    else if (!subject.members.count && foreign.count)
        walker_note_gap(walker, name, "its native libraries are all for other platforms");
    else if (!subject.members.count)
        walker->survey->files_checked += is_named;
}
