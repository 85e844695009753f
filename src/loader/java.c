#include "base/environment.h"
#include "base/path.h"
#include "loader/java_command.h"
#include "loader/java_natives.h"
#include "system/glob.h"

#include <elf.h>

static const char path_option[] = "-Djava.library.path=";

struct run {
    struct java java;
    struct arena *arena;
    const struct load_request *request;
    struct java_command command;
    struct java_reach reach;
    strings search_path; // the JDK's own folder, then java.library.path
    strings foreign;
    bool has_listed;
};

static const char *find_jvm(struct arena *arena, const struct files *files, const char *home)
{
    strings patterns = text_words(
        arena,
        "lib/server/libjvm.so lib/*/server/libjvm.so jre/lib/*/server/libjvm.so lib/*/libjvm.so",
        " ");
    vec_each (pattern, patterns) {
        strings paths = glob_below(arena, files, home, *pattern);
        if (paths.count)
            return paths.items[0];
    }
    return NULL;
}

const char *java_runtime_folder(struct arena *arena, const struct files *files, const char *path)
{
    struct file_info info;
    for (int level = 0; level < 2; level++) {
        path = path_directory(arena, path);
        if (!files_stat(files, path_join(arena, path, "libjava.so"), &info))
            return path;
    }
    return NULL;
}

struct loaded *java_boot(struct process *process)
{
    struct arena *arena = process->arena;
    const char *path =
        find_jvm(arena, process->request.files, path_directory(arena, process->program->origin));
    if (!path)
        return NULL;
    const struct fault occasion = {.occasion = "starting the JVM"};
    struct opening jvm =
        process_open(process, (struct open_request){path, .is_global = true, .binds_now = true});
    process_keep(process, jvm, occasion);
    const char *folder = java_runtime_folder(arena, process->request.files, path);
    if (jvm.succeeds && folder)
        process_keep(
            process,
            process_open(process,
                         (struct open_request){path_join(arena, folder, "libjava.so"), jvm.object}),
            occasion);
    return jvm.succeeds ? jvm.object : NULL;
}

// Each vendor builds its own default into the JVM.
static const char *default_library_path(const struct run *run)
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

static strings search_path(struct run *run)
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
        vec_push(arena, &run->search_path, **folder ? *folder : ".");
    return run->search_path;
}

static void list_bundled(struct run *run)
{
    for (size_t i = 0; !run->has_listed && i < run->command.roots.count; i++)
        vec_append(run->arena, &run->java.bundled,
                   java_list_natives(run->arena, run->request, run->command.roots.items[i],
                                     run->java.process->runtime->machine, &run->foreign));
    run->has_listed = true;
}

static bool exists(const struct run *run, const char *path)
{
    struct file_info info;
    return files_stat(run->request->files, path, &info) == 0;
}

static struct opening not_found(struct run *run, const char *file)
{
    struct arena *arena = run->arena;
    const struct process *process = run->java.process;
    struct opening opening = {.first_object = process->objects.count,
                              .first_global = process->global_scope.count};
    struct fault *fault = vec_add(arena, &opening.faults, FAULT_LIBRARY_MISSING, file,
                                  process->program->path, .is_opened = true);
    strings folders = search_path(run);
    strings_addf(arena, &fault->searched, "java.library.path (%s)",
                 strings_phrase(arena, strings_range(folders, 1, folders.count), 5));
    if (run->command.library_path)
        fault->search_option = text_format(arena, "%s%s", path_option, run->command.library_path);
    return opening;
}

static void explain_library_path(struct run *run, struct opening opening)
{
    strings folders = search_path(run);
    vec_each (fault, opening.faults) {
        if (run->command.library_path && fault->is_opened)
            fault->search_option =
                text_format(run->arena, "%s%s", path_option, run->command.library_path);
        for (size_t i = 1; fault->kind == FAULT_LIBRARY_MISSING && i < folders.count; i++)
            if (exists(run, path_join(run->arena, folders.items[i], fault->name)))
                strings_addf(run->arena, &fault->remarks,
                             "it is in %s, but java.library.path finds only the library that Java "
                             "names, not what that one needs",
                             folders.items[i]);
    }
}

// The first file with the name is the one, even if it cannot be loaded.
static struct opening open_by_name(struct run *run, const char *file)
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

static bool same_content(const struct run *run, const char *a, const char *b)
{
    const struct bytes left = store_image(run->request->store, run->request->files, a)->content;
    const struct bytes right = store_image(run->request->store, run->request->files, b)->content;
    return left.size == right.size && (!left.size || memcmp(left.data, right.data, left.size) == 0);
}

// Some loaders unpack a library only if no file of its name is in the temporary folder yet.
static struct opening open_unpacked(struct run *run, const char *member, bool reuses)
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
static void name_near_misses(struct run *run, const char *base, struct fault *fault)
{
    struct arena *arena = run->arena;
    const char *pattern = text_format(arena, "lib%.*s-*", (int)strcspn(base, "-"), base);
    strings paths = vec_clone(arena, run->java.bundled), folders = search_path(run);
    vec_each (folder, folders)
        vec_append(arena, &paths, glob_below(arena, run->request->files, *folder, pattern));
    vec_append(arena, &paths, run->foreign);
    vec_each (path, paths)
        if (text_matches(path_name(*path), pattern) && text_ends(*path, ".so") &&
            fault->copies.count < 3)
            vec_add(arena, &fault->copies, COPY_OTHER_VERSION, *path);
    if (fault->copies.count)
        vec_push(
            arena, &fault->remarks,
            "JCuda's jar and its natives must be of the same version, and for this JVM's platform");
    vec_push(arena, &fault->searched, "lib/ on the class path");
}

static struct opening open_jcuda(struct run *run, const char *base)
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

static void follow_load(struct run *run, const struct java_load *load)
{
    struct arena *arena = run->arena;
    if (load->kind == JAVA_LOAD_JAVACPP)
        return;
    struct opening opening = load->kind == JAVA_LOAD_PATH ? java_open(&run->java, load->name, false)
                             : load->kind == JAVA_LOAD_JCUDA
                                 ? open_jcuda(run, load->name)
                                 : open_by_name(run, text_format(arena, "lib%s.so", load->name));
    java_keep(&run->java, opening, load->certainty,
              text_format(arena, "%s(\"%s\") in %s",
                          load->kind == JAVA_LOAD_PATH ? "System.load" : "loadLibrary", load->name,
                          java_dotted(arena, load->class_name)));
}

static const char *find_exporter(const struct run *run, strings paths, const char *prefix)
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

static bool uses_javacpp(const struct run *run, const struct java_class *class)
{
    vec_each (load, run->reach.loads)
        if (load->kind == JAVA_LOAD_JAVACPP && text_equal(load->class_name, class->name))
            return true;
    return false;
}

// Where the library's name is computed, the class's symbols show which library is meant.
static void discover(struct run *run, struct java_native native)
{
    struct arena *arena = run->arena;
    const char *prefix = jni_prefix(arena, native.class->name);
    const char *occasion =
        text_format(arena, "the first use of %s", java_dotted(arena, native.class->name));
    strings loose = vec_clone(arena, run->reach.library_literals);
    strings folders = text_words(
        arena,
        run->command.library_path ? run->command.library_path
                                  : environment_get(run->request->environment, "LD_LIBRARY_PATH"),
        ":");
    vec_each (folder, folders)
        vec_append(arena, &loose, glob_below(arena, run->request->files, *folder, "lib*.so"));
    list_bundled(run);
    const char *path = find_exporter(run, run->java.bundled, prefix);
    if (path) {
        java_keep(&run->java, open_unpacked(run, path, run->reach.reuses_unpacked),
                  native.certainty, occasion);
    } else if ((path = find_exporter(run, loose, prefix))) {
        java_keep(&run->java, open_by_name(run, files_absolute(arena, run->request->files, path)),
                  native.certainty, occasion);
    } else if ((path = find_exporter(run, run->foreign, prefix))) {
        java_keep(&run->java, java_open(&run->java, path, true), native.certainty, occasion);
    } else if (uses_javacpp(run, native.class)) {
        const char *name = path_name(native.class->name);
        struct opening opening =
            not_found(run, text_format(arena, "libjni%.*s.so", (int)strcspn(name, "$"), name));
        vec_push(arena, &opening.faults.items[0].remarks,
                 "no jar on the class path has JavaCPP's natives for this platform");
        java_keep(&run->java, opening, native.certainty, occasion);
    }
}

static void bind_natives(struct run *run)
{
    struct java *java = &run->java;
    struct map discovered = {0};
    bool names_are_literal = !run->reach.computes_names;
    vec_each (load, run->reach.loads)
        names_are_literal &= load->kind != JAVA_LOAD_JAVACPP;
    vec_each (native, run->reach.natives) {
        const char *name = native->class->name;
        if (text_starts(name, "org/bytedeco/javacpp/")) // its own natives are optional
            continue;
        const struct loaded *library = java_library_for(java, native->class);
        if (!library && !names_are_literal && !faults_count_fatal(java->process->faults) &&
            map_mark(run->arena, &discovered, name)) {
            discover(run, *native);
            library = java_library_for(java, native->class);
        }
        if (!library && names_are_literal && !java->has_failed_load && java->libraries.count)
            library = vec_last(java->libraries);
        if (library)
            java_check_method(java, library, *native);
        else if (!java->has_failed_load)
            gaps_add(
                run->arena, &java->process->gaps,
                text_format(run->arena, "the native methods of %s", java_dotted(run->arena, name)),
                "the library that has them was not identified");
    }
}

// Methods that a stale copy lacks are its symptoms.
static void fold_into_stale_copies(struct process *process)
{
    for (size_t i = process->faults.count; i--;) {
        const struct fault symptom = process->faults.items[i];
        vec_each (fault, process->faults) {
            if (symptom.kind != FAULT_METHOD_MISSING || fault->kind != FAULT_STALE_COPY ||
                !text_equal(fault->path, symptom.path))
                continue;
            fault->weight = symptom.weight < fault->weight ? symptom.weight : fault->weight;
            strings_addf(process->arena, &fault->remarks, "it lacks the native method %s",
                         symptom.symbols.items[0].spelled);
            vec_remove(&process->faults, i, 1);
            break;
        }
    }
}

void java_follow_command(struct process *process, strings words, struct loading *facts)
{
    struct arena *arena = process->arena;
    struct run run = {{process, arena, java_boot(process)}, arena, &process->request};
    if (!run.java.jvm) {
        gaps_add(arena, &process->gaps, "what Java goes on to load",
                 "no working JVM was found beside it");
        return;
    }
    run.command = java_command_read(process, words);
    if (!run.command.main_class || faults_count_fatal(process->faults))
        return;
    vec_each (root, run.command.roots) {
        const char *file = text_slice(arena, *root, strcspn(*root, "!"));
        strings_add_new(arena, &facts->own_folders,
                        strchr(*root, '!') ? path_directory(arena, file) : file);
    }
    vec_append(arena, &facts->own_folders, text_words(arena, run.command.library_path, ":"));
    run.reach = java_reach_from(process, run.command.roots, run.command.main_class);
    vec_each (load, run.reach.loads)
        follow_load(&run, load);
    bind_natives(&run);
    fold_into_stale_copies(process);
    process->is_unjudged |= !run.reach.has_main;
    gaps_add(arena, &process->gaps,
             run.reach.has_main ? "classes that are reached only by reflection"
                                : java_dotted(arena, run.command.main_class),
             run.reach.has_main ? "calls were followed from the main class"
                                : "no such class with a main method was found on the class path");
}
