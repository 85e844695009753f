#include "inspect/windows_subject.h"

#include "base/dll_names.h"
#include "base/environment.h"
#include "base/path.h"
#include "fix/windows_cures.h"
#include "loader/windows_hosts.h"
#include "system/host.h"

struct visit {
    struct arena *arena;
    const struct windows_subject *subject;
    struct load_request request;
    struct windows_machine *machine;
    strings added_folders;
    struct loading *facts;
};

static bool is_called(struct arena *arena, const char *path, const char *patterns)
{
    return text_matches(dll_folded(arena, path_name(path)), patterns);
}

static struct windows_process *start(struct visit *visit, const char *path)
{
    if (is_called(visit->arena, path, "python*.exe"))
        path = windows_python_behind(visit->machine, visit->request.files, path);
    struct windows_process *process = windows_start(visit->arena, visit->request, path);
    process->added_folders = vec_clone(visit->arena, visit->added_folders);
    return process;
}

// As cmd does it: the working directory and then PATH, with each usual extension.
static const char *find_program(struct visit *visit, const char *word)
{
    struct arena *arena = visit->arena;
    const struct files *files = visit->request.files;
    strings folders = {0}, endings = text_fields(arena, " .com .exe .bat .cmd", " ");
    vec_push(arena, &folders, ".");
    if (!strpbrk(word, "/\\:"))
        vec_append(arena, &folders,
                   windows_entries(arena, visit->machine,
                                   windows_variable(arena, visit->request.environment, "PATH")));
    else if (!strpbrk(word, "\\:"))
        word = files_import(arena, files, word);
    vec_each (folder, folders) {
        for (size_t i = !strchr(path_name(word), '.'); i < endings.count; i++) {
            bool is_here = folder == folders.items;
            const char *path =
                windows_locate(visit->machine, files,
                               text_format(arena, "%s%s%s%s", is_here ? "" : *folder,
                                           is_here ? "" : "/", word, endings.items[i]));
            struct file_info info;
            if (path && !files_stat(files, path, &info) && info.type == FILE_REGULAR)
                return path;
        }
    }
    return NULL;
}

static struct windows_process *follow_command(struct visit *visit, strings words)
{
    struct arena *arena = visit->arena;
    struct loading *facts = visit->facts;
    const char *path = find_program(visit, words.items[0]);
    if (!path) {
        vec_add(arena, &facts->faults, FAULT_PROGRAM_MISSING, words.items[0],
                .detail = "there is no such program here or on PATH");
        return NULL;
    }
    struct windows_process *process =
        is_called(arena, path, "*.bat *.cmd") ? NULL : start(visit, path);
    if (process && faults_count_fatal(process->base.faults))
        return process;
    if (!process || is_called(arena, path, "cmd.exe powershell.exe pwsh.exe mpiexec.exe py.exe")) {
        gaps_add(arena, &facts->gaps, text_format(arena, "what %s starts", words.items[0]),
                 "name that program itself");
        facts->is_unjudged = true;
    } else if (words.count > 1 && is_called(arena, path, "java.exe javaw.exe")) {
        windows_java_follow(process, words, facts);
    } else if (words.count > 1 && is_called(arena, path, "python*.exe")) {
        windows_python_follow(process, path, words, facts);
    }
    return process;
}

// A plug-in usually lies beside its program, or a little below it.
static const char *guess_program_folder(const struct visit *visit, const char *path)
{
    const char *folder = path;
    for (int level = 0; level < 3; level++) {
        folder = path_directory(visit->arena, folder);
        if (windows_list(visit->machine, visit->request.files, folder, "*.exe").count)
            return folder;
    }
    return path_directory(visit->arena, path);
}

static struct windows_process *host_for(struct visit *visit, const char *path, const char *name,
                                        const char *supplies)
{
    const char *program = visit->subject->loaded_by;
    if (!program)
        return windows_stand_in(visit->arena, visit->request,
                                windows_read(visit->machine, visit->request.files, path)->machine,
                                name, supplies);
    struct windows_process *process = start(visit, program);
    if (process->program->pe && is_called(visit->arena, program, "java.exe javaw.exe"))
        windows_java_boot(process);
    return process;
}

static struct windows_process *open_dll(struct visit *visit, const char *path)
{
    struct arena *arena = visit->arena;
    const struct windows_subject *subject = visit->subject;
    bool is_extension = is_called(arena, path, "*.pyd");
    bool is_jni = subject->is_named &&
                  windows_is_jni(windows_read(visit->machine, visit->request.files, path));
    struct windows_process *process =
        is_extension ? host_for(visit, path, "Python", WINDOWS_PYTHON_SUPPLIES)
        : is_jni     ? host_for(visit, path, "the JVM", WINDOWS_JVM_SUPPLIES)
                     : host_for(visit, path, "its host", "*.exe " WINDOWS_JVM_SUPPLIES);
    const char *folder = path_directory(arena, path);
    bool is_free = !subject->loaded_by && !is_jni;
    process->added_folders = vec_clone(arena, visit->added_folders);
    if (is_free)
        process->program_folder = guess_program_folder(visit, path);
    if (is_free && !is_extension)
        gaps_add(arena, &process->base.gaps, "the program that loads a DLL",
                 "it is taken to search the DLL's folder; --loaded-by names it");
    struct dll_opening opening =
        is_extension
            ? windows_python_open(process, path)
            : windows_open(process,
                           (struct dll_request){path, .bundled_folders = is_free ? STRINGS(folder)
                                                                                 : (strings){0}});
    vec_each (fault, opening.faults)
        if (is_jni && fault->kind == FAULT_LIBRARY_MISSING &&
            windows_look(process, folder, fault->name))
            vec_push(arena, &fault->remarks,
                     "the JVM does not search the folder of the DLL that it loads");
    windows_keep(process, opening, (struct fault){0});
    return process;
}

// A jar's loader may unpack and load its other DLLs first.
static struct windows_process *open_jar(struct visit *visit)
{
    const strings natives = visit->subject->natives;
    struct windows_process *process =
        host_for(visit, natives.items[0], "the JVM", WINDOWS_JVM_SUPPLIES);
    strings folders = {0};
    vec_each (path, natives)
        strings_add_new(visit->arena, &folders, path_directory(visit->arena, *path));
    vec_each (path, natives)
        windows_keep(process,
                     windows_open(process, (struct dll_request){*path, .bundled_folders = folders}),
                     (struct fault){0});
    return process;
}

static struct windows_process *follow(struct visit *visit, strings words)
{
    const struct windows_subject *subject = visit->subject;
    if (subject->kind == WINDOWS_COMMAND)
        return follow_command(visit, words);
    if (subject->kind == WINDOWS_JAR)
        return open_jar(visit);
    if (subject->kind == WINDOWS_FILE) {
        const struct pe_file *file =
            windows_read(visit->machine, visit->request.files, subject->file);
        return file->is_library || file->defect ? open_dll(visit, subject->file)
                                                : start(visit, subject->file);
    }
    struct windows_process *process =
        host_for(visit, subject->natives.items[0], "Python", WINDOWS_PYTHON_SUPPLIES);
    process->added_folders = vec_clone(visit->arena, visit->added_folders);
    windows_python_follow_package(process, subject->file, subject->package, subject->natives,
                                  visit->facts);
    return process;
}

static void apply(struct visit *visit, struct edit edit)
{
    struct arena *arena = visit->arena;
    struct load_request *request = &visit->request;
    if (edit.kind == EDIT_PREPEND) {
        strings folders = windows_entries(arena, visit->machine,
                                          windows_variable(arena, request->environment, edit.name));
        request->environment = vec_clone(arena, request->environment);
        strings_addf(arena, &request->environment, "%s=%s;%s", edit.name, edit.value,
                     strings_join(arena, folders, ";"));
    } else if (edit.kind == EDIT_REMOVE) {
        request->files = files_without(arena, request->files,
                                       windows_locate(visit->machine, request->files, edit.name));
    } else if (edit.kind == EDIT_DLL_DIRECTORY) {
        vec_push(arena, &visit->added_folders,
                 windows_locate(visit->machine, request->files, edit.value));
    }
}

static struct loading *inspect(struct visit visit, edits list)
{
    struct arena *arena = visit.arena;
    visit.facts = ARENA_NEW(arena, struct loading, visit.subject->name, .windows_machine = "");
    vec_each (edit, list)
        apply(&visit, *edit);
    struct windows_process *process =
        follow(&visit, windows_edit_words(arena, visit.subject->words, list));
    if (process)
        windows_record(process, visit.facts);
    return visit.facts;
}

static struct loading *retry(struct arena *arena, const void *first, edits list)
{
    struct visit visit = *(const struct visit *)first;
    visit.arena = arena;
    visit.request.lists_hidden = true;
    return inspect(visit, list);
}

struct loading *windows_subject_diagnose(struct arena *arena, const struct windows_subject *subject,
                                         struct mender *mender)
{
    const strings given = mender->environment;
    struct windows_machine *machine = windows_machine_of(mender->store, mender->files);
    // The PATH of another system says nothing about Windows.
    if (!machine->host &&
        text_equal(environment_get(given, "PATH"), environment_get(host_environment(), "PATH")))
        mender->environment = environment_with(arena, given, "PATH", NULL);
    const struct visit visit = {arena,
                                subject,
                                {mender->store, mender->files, mender->environment, NULL,
                                 subject->lists_hidden, subject->kind == WINDOWS_COMMAND},
                                machine};
    struct loading *facts = inspect(visit, (edits){0});
    mender_treat(arena, mender, (struct retrial){retry, &visit, &windows_cures}, facts);
    mender->environment = given;
    return facts;
}
