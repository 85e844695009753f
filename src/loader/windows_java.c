// The JVM finds a named library on java.library.path, and hands its path to a plain LoadLibrary.
// So what that library needs is searched for from java.exe's folder, and not from its own.
#include "base/path.h"
#include "loader/java_command.h"
#include "loader/java_reach.h"
#include "loader/windows_hosts.h"

struct jvm {
    struct windows_process *process;
    struct arena *arena;
    struct java_command command;
    strings library_path;
};

// 32-bit DLLs decorate their exports: _Java_a_b@8.
static bool exports_prefix(struct arena *arena, const struct pe_file *file, const char *prefix)
{
    return pe_exports_prefix(file, prefix) ||
           pe_exports_prefix(file, text_format(arena, "_%s", prefix));
}

bool windows_is_jni(const struct pe_file *file)
{
    return pe_exports_prefix(file, "Java_") || pe_exports_prefix(file, "_Java_");
}

static const char *find_jvm(const struct windows_process *process)
{
    strings names = text_words(process->base.arena,
                               "bin/server/jvm.dll bin/client/jvm.dll jre/bin/server/jvm.dll "
                               "jre/bin/client/jvm.dll",
                               " ");
    const char *path = NULL, *home = path_directory(process->base.arena, process->program_folder);
    for (size_t i = 0; !path && i < names.count; i++)
        path = windows_look(process, home, names.items[i]);
    return path;
}

bool windows_java_boot(struct windows_process *process)
{
    struct arena *arena = process->base.arena;
    const char *jvm = find_jvm(process);
    const char *folder = jvm ? path_directory(arena, path_directory(arena, jvm)) : NULL;
    const strings parts = STRINGS(jvm, windows_look(process, folder, "java.dll"));
    vec_each (path, parts)
        if (*path)
            windows_keep(process,
                         windows_open(process, (struct dll_request){*path, .bundled_folders =
                                                                               STRINGS(folder)}),
                         (struct fault){.occasion = "starting the JVM"});
    return jvm;
}

static strings read_paths(struct process *process, const char *list)
{
    return windows_reach_list((struct windows_process *)process, list);
}

static strings library_path(struct windows_process *process, const char *given)
{
    struct arena *arena = process->base.arena;
    const char *windows = process->machine->windows_folder;
    strings folders = {0};
    vec_push(arena, &folders, process->program_folder);
    if (given) {
        vec_append(arena, &folders, windows_reach_list(process, given));
        return folders;
    }
    if (process->system_folder)
        vec_append(
            arena, &folders,
            STRINGS(path_join(arena, windows, "Sun/Java/bin"), process->system_folder, windows));
    vec_append(arena, &folders, process->path);
    vec_push(arena, &folders, files_absolute(arena, process->base.request.files, ""));
    return folders;
}

static void explain_library_path(struct jvm *jvm, faults list)
{
    vec_each (fault, list)
        vec_each (folder, jvm->library_path)
            if (fault->kind == FAULT_LIBRARY_MISSING &&
                windows_look(jvm->process, *folder, fault->name))
                strings_addf(jvm->arena, &fault->remarks,
                             "it is in %s, but java.library.path finds only the library that Java "
                             "names, not what that one needs",
                             windows_show(jvm->process, *folder));
}

// The first file with the name is the one, even if it cannot be loaded.
static struct dll_opening open_by_name(struct jvm *jvm, const char *file)
{
    struct windows_process *process = jvm->process;
    struct dll_opening opening = {.first = process->dlls.count};
    strings shown = {0};
    vec_each (folder, jvm->library_path) {
        const char *path = windows_look(process, *folder, file);
        if (path) {
            opening =
                windows_open(process, (struct dll_request){path, .route = "java.library.path"});
            explain_library_path(jvm, opening.faults);
            return opening;
        }
        strings_add_new(jvm->arena, &shown, windows_show(process, *folder));
    }
    struct fault *fault = vec_add(jvm->arena, &opening.faults, FAULT_LIBRARY_MISSING, file,
                                  process->program->path, .is_opened = true);
    strings_addf(jvm->arena, &fault->searched, "java.library.path (%s)",
                 strings_phrase(jvm->arena, shown, 5));
    return opening;
}

static struct dll_opening open_load(struct jvm *jvm, const struct java_load *load)
{
    struct windows_process *process = jvm->process;
    if (load->kind == JAVA_LOAD_PATH) {
        const char *path = windows_reach(process, load->name);
        return path ? windows_open(process, (struct dll_request){path})
                    : (struct dll_opening){.succeeds = true};
    }
    const char *platform = process->architecture == PE_X86 ? "-windows-x86" : "-windows-x86_64";
    const char *file = text_format(jvm->arena, "%s%s.dll", load->name,
                                   load->kind == JAVA_LOAD_JCUDA ? platform : "");
    struct dll_opening opening = open_by_name(jvm, file);
    vec_each (root, jvm->command.roots) {
        if (opening.succeeds || load->kind != JAVA_LOAD_JCUDA)
            break;
        const char *member = windows_look(process, *root, path_join(jvm->arena, "lib", file));
        if (member) {
            windows_discard(process, opening);
            return windows_open(process, (struct dll_request){member});
        }
    }
    return opening;
}

static void follow_load(struct jvm *jvm, const struct java_load *load)
{
    struct dll_opening opening = open_load(jvm, load);
    bool is_absent = !opening.dll || (!opening.dll->pe && load->kind == JAVA_LOAD_PATH);
    bool is_harmless =
        load->certainty == JAVA_GUARDED || (is_absent && load->kind != JAVA_LOAD_JCUDA);
    vec_each (fault, opening.faults)
        if (fault->is_opened && jvm->command.library_path)
            fault->search_option =
                text_format(jvm->arena, "-Djava.library.path=%s", jvm->command.library_path);
    windows_keep(
        jvm->process, opening,
        (struct fault){.weight = load->certainty == JAVA_SURE ? WEIGHT_FATAL
                                 : is_harmless                ? WEIGHT_REMARK
                                                              : WEIGHT_RISK,
                       .occasion = text_format(
                           jvm->arena, "%s(\"%s\") in %s",
                           load->kind == JAVA_LOAD_PATH ? "System.load" : "loadLibrary", load->name,
                           text_replace(jvm->arena, load->class_name, "/", "."))});
}

static bool supplies(struct arena *arena, const struct pe_file *file, struct java_native native)
{
    for (int is_long = 0; is_long < 2; is_long++) {
        const char *symbol = jni_symbol(arena, native.class->name, native.method, is_long);
        if (pe_find_export(file, (struct pe_import){symbol}).exists ||
            exports_prefix(arena, file, text_format(arena, "%s@", symbol)))
            return true;
    }
    return false;
}

static void bind_native(struct jvm *jvm, struct java_native native)
{
    struct arena *arena = jvm->arena;
    struct process *base = &jvm->process->base;
    const char *class_name = text_replace(arena, native.class->name, "/", ".");
    const struct dll *library = NULL;
    vec_each (dll, jvm->process->dlls) {
        if (!(*dll)->pe ||
            !exports_prefix(arena, (*dll)->pe, jni_prefix(arena, native.class->name)))
            continue;
        if (supplies(arena, (*dll)->pe, native))
            return;
        library = *dll;
    }
    // JNI_OnLoad may register methods that have no export.
    if (!library || exports_prefix(arena, library->pe, "JNI_OnLoad")) {
        gaps_add(arena, &base->gaps, text_format(arena, "the native methods of %s", class_name),
                 "the library that has them was not identified");
        base->is_unjudged |= !library && native.certainty == JAVA_SURE;
        return;
    }
    struct fault *fault =
        vec_add(arena, &base->faults, FAULT_METHOD_MISSING, library->name,
                jvm->process->program->path, library->path, library->route,
                .weight = native.certainty == JAVA_SURE ? WEIGHT_FATAL : WEIGHT_RISK);
    vec_add(arena, &fault->symbols, jni_symbol(arena, native.class->name, native.method, false),
            .spelled = text_format(arena, "%s.%s", class_name, native.method->name));
}

void windows_java_follow(struct windows_process *process, strings words, struct loading *facts)
{
    struct process *base = &process->base;
    struct arena *arena = base->arena;
    if (!windows_java_boot(process)) {
        gaps_add(arena, &base->gaps, "what Java goes on to load",
                 "there is no JVM beside it; name the java.exe in a JDK's own bin folder");
        base->is_unjudged = true;
        return;
    }
    base->read_paths = read_paths;
    struct jvm jvm = {process, arena, java_command_read(base, words, false)};
    if (!jvm.command.main_class || faults_count_fatal(base->faults))
        return;
    jvm.library_path = library_path(process, jvm.command.library_path);
    vec_append(arena, &facts->own_folders, jvm.library_path);
    vec_each (root, jvm.command.roots)
        vec_push(arena, &facts->own_folders,
                 text_ends(*root, "!") ? path_directory(arena, *root) : *root);
    struct java_reach reach = java_reach_from(base, jvm.command.roots, jvm.command.main_class);
    vec_each (load, reach.loads)
        if (load->kind != JAVA_LOAD_JAVACPP)
            follow_load(&jvm, load);
    vec_each (native, reach.natives)
        if (!faults_count_fatal(base->faults))
            bind_native(&jvm, *native);
    java_reach_note_limits(base, &reach, jvm.command.main_class);
}
