#include "inspect/plug_in.h"

#include "base/environment.h"
#include "base/path.h"
#include "loader/java.h"
#include "loader/python.h"
#include "loader/python_path.h"
#include "system/glob.h"
#include "system/search_path.h"

static const char python_supplies[] = "Py* _Py* libpython*";
static const char java_supplies[] =
    "JNI_* JVM_* JNU_* JAWT_* jio_* libjvm.so libjava.so libjawt.so libawt.so";
// Other interpreters export these to their extensions, though a library may define them too.
static const char interpreter_symbols[] =
    "Py* _Py* Perl* PL_* rb_* ruby_* lua* Tcl* napi_* Rf_* R_* zend_* jl_* mex* mx*";

struct host_finder {
    struct arena *arena;
    const struct subject *subject;
    struct load_request request;
    const char *like; // a library that the host must be able to load
};

static bool can_host(const struct host_finder *finder, const char *path)
{
    const struct load_request *request = &finder->request;
    const struct elf_file *host =
        path ? store_image(request->store, request->files, path)->elf : NULL;
    return host && host->role == ELF_PROGRAM && !host->defect && host->is_dynamic &&
           host->machine == store_image(request->store, request->files, finder->like)->elf->machine;
}

static const char *host_on_path(const struct host_finder *finder, const char *name)
{
    strings folders =
        text_words(finder->arena, environment_get(finder->request.environment, "PATH"), ":");
    vec_each (folder, folders)
        if (can_host(finder, path_join(finder->arena, *folder, name)))
            return path_join(finder->arena, *folder, name);
    return NULL;
}

// The interpreter of the installation that the extension lies in, or else one of its version.
static const char *infer_python(const struct host_finder *finder)
{
    struct arena *arena = finder->arena;
    const char *path = files_absolute(arena, finder->request.files, finder->like);
    const char *tag = strstr(path_name(path), ".cpython-3");
    const char *name =
        tag ? text_format(arena, "python3.%.*s", (int)strspn(tag + 10, "0123456789"), tag + 10)
            : "python3";
    for (const char *folder = path; folder[1]; folder = path_directory(arena, folder)) {
        if (!text_matches(path_name(folder), "python[23] python[23].*"))
            continue;
        const char *program =
            text_format(arena, "%s/bin/%s", path_directory(arena, path_directory(arena, folder)),
                        tag ? name : path_name(folder));
        if (can_host(finder, program))
            return program;
    }
    return host_on_path(finder, name);
}

static const char *infer_java(const struct host_finder *finder, const char *runtime_folder)
{
    struct arena *arena = finder->arena;
    const char *home = environment_get(finder->request.environment, "JAVA_HOME");
    strings programs = {0};
    if (runtime_folder)
        vec_append(arena, &programs,
                   STRINGS(path_join(arena, runtime_folder, "../bin/java"),
                           path_join(arena, runtime_folder, "../../bin/java")));
    else if (home)
        vec_push(arena, &programs, path_join(arena, home, "bin/java"));
    vec_each (program, programs)
        if (can_host(finder, *program))
            return *program;
    return runtime_folder ? NULL : host_on_path(finder, "java");
}

static struct process *start_host(const struct host_finder *finder, const char *inferred,
                                  const char *name, const char *supplies)
{
    struct arena *arena = finder->arena;
    const char *program = finder->subject->loaded_by ? finder->subject->loaded_by : inferred;
    struct process *process = program ? process_start(arena, finder->request, program) : NULL;
    // A host that was only guessed at must not bring faults of its own into the report.
    if (process && (finder->subject->loaded_by || process_is_running(process)))
        return process;
    process = process_stand_in(arena, finder->request, finder->like, name, supplies);
    gaps_add(arena, &process->gaps, text_format(arena, "the symbols that %s supplies", name),
             "none was found to judge against; name it with --loaded-by");
    return process;
}

static struct process *start_python(const struct host_finder *finder)
{
    return start_host(finder, infer_python(finder), "Python", python_supplies);
}

static struct process *start_java(const struct host_finder *finder, const char *runtime_folder,
                                  struct loaded **jvm)
{
    struct process *process =
        start_host(finder, infer_java(finder, runtime_folder), "the JVM", java_supplies);
    *jvm = process_is_running(process) && !process->host_supplies ? java_boot(process) : NULL;
    return process;
}

static struct loaded *open_in(struct process *process, struct open_request request)
{
    struct opening opening = process_open(process, request);
    process_keep(process, opening, (struct fault){0});
    return opening.object;
}

static void soften(struct arena *arena, struct fault *fault, const char *why)
{
    fault->weight = WEIGHT_REMARK;
    vec_push(arena, &fault->remarks, why);
}

// A JDK loads its own libraries in an order of its own, and most of them only on demand.
static struct loaded *open_in_jdk(struct process *process, struct loaded *jvm, const char *folder,
                                  const char *path)
{
    struct arena *arena = process->arena;
    if (text_equal(path_name(path), "libjvm.so") || text_equal(path_name(path), "libjsig.so"))
        jvm = NULL;
    strings first = text_words(arena, "libawt.so libawt_headless.so", " ");
    vec_each (name, first)
        process_discard(process,
                        process_open(process, (struct open_request){path_join(arena, folder, *name),
                                                                    jvm, .is_global = true}));
    struct loaded *object = open_in(process, (struct open_request){path, jvm});
    vec_each (fault, process->faults)
        if (fault->kind == FAULT_LIBRARY_MISSING && fault->needed_by != process->program->path)
            soften(arena, fault,
                   "the JDK loads that part only on demand, and a headless one may lack what it "
                   "needs");
    return object;
}

static struct loaded *open_extension(struct process *process, const char *path,
                                     struct loading *facts)
{
    struct arena *arena = process->arena;
    const char *absolute =
        path_normalise(arena, files_absolute(arena, process->request.files, path));
    const char *site = python_site_of(arena, absolute),
               *inner = site ? absolute + strlen(site) + 1 : "";
    const char *package = strchr(inner, '/') ? text_slice(arena, inner, strcspn(inner, "/")) : NULL;
    return python_follow_package(process, site ? site : path_directory(arena, absolute), package,
                                 STRINGS(path), facts);
}

static void finish(const struct subject *subject, struct process *process, struct loaded *focus,
                   struct loading *facts)
{
    loaded_list listed = focus && focus != process->program
                             ? process_closure(process, focus)
                             : vec_clone(process->arena, process->objects);
    cuda_inspect(process, focus, NULL);
    if (focus && subject->is_named)
        cuda_list_kernels(process, focus, facts);
    process_record(process, listed, facts);
}

static void allow_for_unknown_host(const struct subject *subject, struct process *process,
                                   struct loading *facts)
{
    facts->host_is_unknown = true;
    vec_each (fault, process->faults) {
        if (fault->kind != FAULT_SYMBOL_UNDEFINED || fault->name || fault->provider)
            continue;
        // Folders are full of plug-ins whose programs bring the libraries that they use.
        if (!subject->is_named || text_matches(fault->symbols.items[0].name, interpreter_symbols))
            fault->weight = WEIGHT_REMARK;
    }
}

static void inspect_library(const struct host_finder *finder, const struct elf_file *file,
                            struct loading *facts)
{
    struct arena *arena = finder->arena;
    const struct subject *subject = finder->subject;
    const char *path = subject->file;
    const char *runtime_folder = java_runtime_folder(arena, finder->request.files, path);
    bool hosted_by_java =
        text_equal(subject->loaded_by ? path_name(subject->loaded_by) : NULL, "java");
    struct process *process;
    struct loaded *focus = NULL, *jvm;
    if (python_is_extension(arena, file, path)) {
        process = start_python(finder);
        focus = process_is_running(process) ? open_extension(process, path, facts) : NULL;
    } else if (runtime_folder || hosted_by_java || java_is_native_library(file)) {
        process = start_java(finder, runtime_folder, &jvm);
        if (process_is_running(process))
            focus = runtime_folder ? open_in_jdk(process, jvm, runtime_folder, path)
                                   : open_in(process, (struct open_request){path, jvm});
    } else if (subject->loaded_by) {
        process = process_start(arena, finder->request, subject->loaded_by);
        focus = process_is_running(process) ? open_in(process, (struct open_request){path}) : NULL;
    } else {
        process = process_start(arena, finder->request, path);
        focus = process->program;
        allow_for_unknown_host(subject, process, facts);
    }
    vec_push(arena, &facts->own_folders, path_directory(arena, path));
    finish(subject, process, focus, facts);
}

void plug_in_inspect(struct arena *arena, const struct subject *subject,
                     struct load_request request, struct loading *facts)
{
    const struct host_finder finder = {arena, subject, request,
                                       subject->members.count ? subject->like : subject->file};
    const struct elf_file *file = store_image(request.store, request.files, finder.like)->elf;
    struct process *process;
    struct loaded *jvm;
    if (subject->package) {
        process = start_python(&finder);
        if (process_is_running(process))
            python_follow_package(process, subject->file,
                                  *subject->package ? subject->package : NULL, subject->members,
                                  facts);
        finish(subject, process, NULL, facts);
    } else if (subject->members.count) {
        process = start_java(&finder, NULL, &jvm);
        if (process_is_running(process))
            java_follow_jar(process, jvm, subject->file, subject->members);
        finish(subject, process, NULL, facts);
    } else if (file->role == ELF_LIBRARY && file->machine) {
        inspect_library(&finder, file, facts);
    } else {
        process = process_start(arena, request, subject->file);
        finish(subject, process, process->program, facts);
    }
}

void plug_in_reconsider(struct arena *arena, struct loading *facts)
{
    vec_each (fault, facts->faults) {
        if (!facts->host_is_unknown || fault->kind != FAULT_SYMBOL_UNDEFINED || fault->name ||
            fault->provider || fault->copies.count)
            continue;
        soften(arena, fault,
               "that is right if it is a plug-in, and the program that loads it has them");
        gaps_add(arena, &facts->gaps, "symbols that a library may get from its host",
                 "name the program with --loaded-by");
        facts->is_unjudged = true;
    }
}
