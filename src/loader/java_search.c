#include "loader/java_search.h"

#include "base/environment.h"
#include "base/path.h"
#include "system/glob.h"

#include <elf.h>

// Each vendor builds its own default into the JVM.
static const char *default_library_path(const struct java_run *run)
{
    const struct image *image = run->java.jvm->image;
    const char *built_in = bytes_string(bytes_find(image->content, "/usr/java/packages/lib:"), 0);
    const char *variable = environment_get(run->request->environment, "LD_LIBRARY_PATH");
    built_in = text_copy(run->arena, built_in);
    files_release_pages(&image->info, image->content);
    return text_format(run->arena, "%s%s%s", variable ? variable : "", variable ? ":" : "",
                       built_in ? built_in
                                : "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib");
}

static strings search_path(struct java_run *run)
{
    if (run->search_path.count)
        return run->search_path;
    struct arena *arena = run->arena;
    const char *own = java_runtime_folder(arena, run->request->files, run->java.jvm->path);
    strings folders = text_fields(
        arena, run->command.library_path ? run->command.library_path : default_library_path(run),
        ":");
    vec_push(arena, &run->search_path, own ? own : run->java.jvm->origin);
    vec_each (folder, folders)
        if (!run->command.path_is_launchers)
            vec_push(arena, &run->search_path, **folder ? *folder : ".");
    return run->search_path;
}

static void list_bundled(struct java_run *run)
{
    for (size_t i = 0; !run->has_listed && i < run->command.roots.count; i++)
        vec_append(run->arena, &run->java.bundled,
                   java_list_natives(run->arena, run->request, run->command.roots.items[i],
                                     run->java.process->runtime->machine, &run->foreign,
                                     &run->java.process->gaps));
    run->has_listed = true;
}

static bool exists(const struct java_run *run, const char *path)
{
    struct file_info info;
    return files_stat(run->request->files, path, &info) == 0;
}

static struct opening not_found(struct java_run *run, const char *file)
{
    struct arena *arena = run->arena;
    const struct process *process = run->java.process;
    struct opening opening = {.first_object = process->objects.count,
                              .first_global = process->global_scope.count};
    struct fault *fault = vec_add(arena, &opening.faults, FAULT_LIBRARY_MISSING, file,
                                  process->program->path, .is_opened = true);
    strings folders = search_path(run);
    if (run->command.path_is_launchers)
        vec_push(arena, &fault->remarks,
                 "Open MPI sets java.library.path to its own folder, so "
                 "LD_LIBRARY_PATH and JAVA_TOOL_OPTIONS do not count");
    else
        strings_addf(arena, &fault->searched, "java.library.path (%s)",
                     strings_phrase(arena, strings_range(folders, 1, folders.count), 5));
    return opening;
}

static void explain_library_path(struct java_run *run, struct opening opening)
{
    strings folders = search_path(run);
    vec_each (fault, opening.faults) {
        for (size_t i = 1; fault->kind == FAULT_LIBRARY_MISSING && i < folders.count; i++)
            if (exists(run, path_join(run->arena, folders.items[i], fault->name)))
                strings_addf(run->arena, &fault->remarks,
                             "it is in %s, but java.library.path finds only the library that Java "
                             "names, not what that one needs",
                             folders.items[i]);
    }
}

// The first file with the name is the one, even if it cannot be loaded.
static struct opening open_by_name(struct java_run *run, const char *file)
{
    strings folders = search_path(run);
    vec_each (folder, folders) {
        const char *path = path_join(run->arena, *folder, file);
        if (!exists(run, path))
            continue;
        // The JVM resolves links first, so $ORIGIN is the real file's folder.
        const char *real = files_real_path(run->arena, run->request->files, path);
        struct opening opening = java_open(&run->java, real ? real : path, false);
        opening.object->name = file;
        opening.object->route = ROUTE_JAVA_PATH;
        vec_each (fault, opening.faults) {
            if (fault->is_opened) {
                fault->name = file;
                fault->found_by = "java.library.path";
            }
        }
        explain_library_path(run, opening);
        return opening;
    }
    return not_found(run, file);
}

static bool same_content(const struct java_run *run, const char *a, const char *b)
{
    const struct load_request *request = run->request;
    return images_are_equal(store_image(request->store, request->files, a),
                            store_image(request->store, request->files, b));
}

// Some loaders unpack a library only if no file of its name is in the temporary folder yet.
static struct opening open_unpacked(struct java_run *run, const char *member, bool reuses)
{
    struct arena *arena = run->arena;
    const char *folder = run->command.temporary_folder ? run->command.temporary_folder : "/tmp";
    const char *unpacked = path_join(arena, folder, path_name(member));
    list_bundled(run);
    if (!reuses || !exists(run, unpacked) || same_content(run, member, unpacked))
        return java_open(&run->java, member, true);
    struct opening opening = java_open(&run->java, unpacked, true);
    struct fault stale = {
        FAULT_STALE_COPY,
        path_name(member),
        run->java.process->program->path,
        unpacked,
        .detail = text_format(arena, "it differs from %s, and is used in its place", member),
        .weight = faults_count_fatal(opening.faults) ? WEIGHT_FATAL : WEIGHT_RISK,
        .is_opened = true};
    opening.faults = (faults){0};
    vec_push(arena, &opening.faults, stale);
    return opening;
}

static const char *jcuda_platform(const struct elf_machine *machine)
{
    uint16_t number = machine->architecture.machine;
    return number == EM_X86_64  ? "x86_64"
           : number == EM_386   ? "x86"
           : number == EM_PPC64 ? "ppc_64"
                                : "arm_64";
}

// Natives of another release, or for another word size, are the likely mistake.
static void name_near_misses(struct java_run *run, const char *base, struct fault *fault)
{
    struct arena *arena = run->arena;
    const char *pattern = text_format(arena, "lib%.*s-*", (int)strcspn(base, "-"), base);
    strings paths = vec_clone(arena, run->java.bundled), folders = search_path(run);
    vec_each (folder, folders)
        vec_append(arena, &paths, glob_below(arena, run->request->files, *folder, pattern));
    vec_append(arena, &paths, run->foreign);
    vec_each (path, paths)
        if (text_matches(path_name(*path), pattern) && text_ends(*path, ".so") &&
            !text_equal(path_name(*path), fault->name) && fault->copies.count < 3)
            vec_add(arena, &fault->copies, COPY_OTHER_VERSION, *path);
    if (fault->copies.count)
        vec_push(
            arena, &fault->remarks,
            "JCuda's jar and its natives must be of the same version, and for this JVM's platform");
    vec_push(arena, &fault->searched, "lib/ on the class path");
}

static struct opening open_jcuda(struct java_run *run, const char *base)
{
    struct arena *arena = run->arena;
    const char *file = text_format(arena, "lib%s-linux-%s.so", base,
                                   jcuda_platform(run->java.process->runtime->machine));
    struct opening opening = open_by_name(run, file);
    for (size_t i = 0; !opening.succeeds && i < run->command.roots.count; i++) {
        const char *member = text_format(arena, "%s/lib/%s", run->command.roots.items[i], file);
        if (!exists(run, member))
            continue;
        process_discard(run->java.process, opening);
        // The releases that put their version in the name also reuse what they unpacked.
        return open_unpacked(run, member, strchr(base, '-'));
    }
    if (!opening.object) {
        list_bundled(run);
        name_near_misses(run, base, opening.faults.items);
    }
    return opening;
}

struct opening java_open_load(struct java_run *run, const struct java_load *load)
{
    if (load->kind == JAVA_LOAD_PATH)
        return java_open(&run->java, load->name, false);
    return load->kind == JAVA_LOAD_JCUDA
               ? open_jcuda(run, load->name)
               : open_by_name(run, text_format(run->arena, "lib%s.so", load->name));
}

static const char *find_exporter(const struct java_run *run, strings paths, const char *prefix)
{
    vec_each (path, paths) {
        const struct elf_file *file =
            store_image(run->request->store, run->request->files, *path)->elf;
        bool exports = file && elf_exports_prefix(file, prefix);
        store_trim(run->request->store);
        if (exports)
            return *path;
    }
    return NULL;
}

static bool uses_javacpp(const struct java_run *run, const struct java_class *class)
{
    vec_each (load, run->reach.loads)
        if (load->kind == JAVA_LOAD_JAVACPP && text_equal(load->class_name, class->name))
            return true;
    return false;
}

// The system's own folders hold too many libraries to read them all.
static strings list_loose(struct java_run *run)
{
    struct arena *arena = run->arena;
    strings paths = vec_clone(arena, run->reach.library_literals), folders = search_path(run);
    for (size_t i = 1; i < folders.count; i++)
        if (!text_matches(folders.items[i], "/lib /lib64 /usr/lib /usr/lib64 /*lib/*-linux-gnu"))
            vec_append(arena, &paths,
                       glob_below(arena, run->request->files, folders.items[i], "lib*.so"));
    return paths;
}

bool java_discover(struct java_run *run, struct java_native native, struct opening *opening)
{
    struct arena *arena = run->arena;
    const char *path, *prefix = jni_prefix(arena, native.class->name);
    list_bundled(run);
    if ((path = find_exporter(run, run->java.bundled, prefix))) {
        *opening = open_unpacked(run, path, run->reach.reuses_unpacked);
    } else if ((path = find_exporter(run, list_loose(run), prefix))) {
        *opening = open_by_name(run, files_absolute(arena, run->request->files, path));
        gaps_add(arena, &run->java.process->gaps, text_format(arena, "whether Java picks %s", path),
                 "it has the native methods, but the name to load is computed");
    } else if (uses_javacpp(run, native.class)) {
        const char *name = path_name(native.class->name);
        *opening =
            not_found(run, text_format(arena, "libjni%.*s.so", (int)strcspn(name, "$"), name));
        vec_push(arena, &opening->faults.items[0].remarks,
                 "no jar on the class path has JavaCPP's natives for this platform");
    } else if (native.certainty == JAVA_SURE && (path = find_exporter(run, run->foreign, prefix))) {
        // Where the call is not sure, the jar may fall back on plain Java.
        *opening = java_open(&run->java, path, true);
    } else {
        return false;
    }
    return true;
}
