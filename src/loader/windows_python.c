// From 3.8 on, Python looks for an extension's DLLs beside it, beside python.exe, in the folders
// given to os.add_dll_directory and in System32. It does not look on PATH.
#include "base/dll_names.h"
#include "base/path.h"
#include "loader/python_main.h"
#include "loader/windows_hosts.h"
#include "system/glob.h"

#include <stdlib.h>

static struct windows_process *process_of(const struct python *python)
{
    return (struct windows_process *)python->process;
}

// The 11 of python311.dll; 0 in a stand-in.
static long minor_version(const struct windows_process *process)
{
    vec_each (dll, process->dlls) {
        const char *rest = text_after(dll_folded(process->base.arena, (*dll)->name), "python3");
        if (rest && (*dll)->pe && *rest != '.')
            return strtol(rest, NULL, 10);
    }
    return 0;
}

static enum dll_search search_of(const struct windows_process *process)
{
    long minor = minor_version(process);
    return minor && minor < 8 ? DLL_SEARCH_ALTERED : DLL_SEARCH_RESTRICTED;
}

struct dll_opening windows_python_open(struct windows_process *process, const char *path)
{
    struct arena *arena = process->base.arena;
    enum dll_search search = search_of(process);
    struct dll_opening opening = windows_open(process, (struct dll_request){path, search});
    vec_each (fault, opening.faults) {
        if (search != DLL_SEARCH_RESTRICTED)
            break;
        fault->search_option = "os.add_dll_directory";
        vec_each (folder, process->path)
            if (fault->kind == FAULT_LIBRARY_MISSING && windows_look(process, *folder, fault->name))
                strings_addf(arena, &fault->remarks,
                             "it is in %s, on PATH, which Python 3.8 and later do not search",
                             windows_show(process, *folder));
    }
    return opening;
}

// delvewheel renames what it bundles: libopenblas-c2f4bdf4700415971fe8d2b9a1a1dbb3.dll.
static bool is_bundled_name(const char *name)
{
    return text_matches(name, "*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]*");
}

static void excuse_missing(struct arena *arena, faults list, const char *why)
{
    vec_each (fault, list) {
        if (fault->kind == FAULT_LIBRARY_MISSING && !is_bundled_name(fault->name)) {
            fault->weight = WEIGHT_REMARK;
            vec_push(arena, &fault->remarks, why);
        }
    }
}

static void keep(struct python *python, struct dll_opening opening, const char *occasion,
                 struct python_origin origin)
{
    if (python->computes_dll_folders && opening.faults.count) {
        excuse_missing(python->arena, opening.faults,
                       "the code works out folders for DLLs as it runs, and may find it there");
        python->process->is_unjudged |=
            origin.weight == WEIGHT_FATAL && origin.file && python->process->request.must_run_here;
    }
    windows_keep(process_of(python), opening,
                 (struct fault){.weight = origin.weight,
                                .occasion = occasion,
                                .source = origin.file,
                                .line = origin.line});
}

static void open_extension(struct python *python, const char *name, strings variants,
                           struct python_origin origin)
{
    keep(python, windows_python_open(process_of(python), variants.items[0]),
         text_format(python->arena, "import %s", name), origin);
}

static void open_library(struct python *python, const struct python_statement *statement,
                         struct python_origin origin)
{
    struct windows_process *process = process_of(python);
    const char *name = text_copy(python->arena, statement->library);
    // Packages try names for other systems too.
    if (!origin.is_users || (strpbrk(name, "/\\") && !(name = windows_reach(process, name))))
        return;
    struct dll_opening opening =
        *name == '/' ? windows_python_open(process, name)
                     : windows_open(process, (struct dll_request){name, search_of(process)});
    if (statement->reach == PYTHON_ALWAYS || opening.succeeds)
        keep(python, opening, "ctypes", origin);
    else
        windows_discard(process, opening);
}

static void add_matching(struct python *python, const char *folder, const char *patterns)
{
    struct arena *arena = python->arena;
    strings list = text_words(arena, folder ? patterns : NULL, " ");
    vec_each (pattern, list) {
        strings found = glob_below(arena, python->process->request.files, folder, *pattern);
        vec_each (path, found)
            strings_add_new(arena, &process_of(python)->added_folders, *path);
    }
}

// The argument of a call, if it is one plain or raw string.
static const char *literal_at(struct arena *arena, const char *text)
{
    bool is_raw = *text == 'r' || *text == 'R';
    text += is_raw;
    const char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    if (!end || end[1] != ')')
        return NULL;
    const char *value = text_slice(arena, text + 1, (size_t)(end - text - 1));
    return is_raw ? value : text_replace(arena, value, "\\\\", "\\");
}

// A computed folder is taken to be one of the package's own, or of CUDA's if it mentions that.
static void prepare(struct python *python, const struct python_package *package,
                    const struct python_source *source, struct bytes content)
{
    static const char call[] = "add_dll_directory(";
    struct arena *arena = python->arena;
    struct windows_process *process = process_of(python);
    if (bytes_find(content, "def add_dll_directory(").size) // os.py itself
        return;
    bool is_computed = package->folder && source->loads_libraries;
    for (struct bytes rest = content; (rest = bytes_find(rest, call)).size;) {
        rest = bytes_from(rest, strlen(call));
        const char *literal = literal_at(
            arena, text_of_bytes(arena, bytes_slice(rest, 0, rest.size < 512 ? rest.size : 512)));
        const char *path = literal ? windows_reach(process, literal) : NULL;
        if (path)
            strings_add_new(arena, &process->added_folders, path);
        is_computed |= !path;
        python->computes_dll_folders |= !path && package == &python->script;
    }
    if (is_computed && package->folder) {
        add_matching(python, package->folder, "lib libs .libs bin");
        add_matching(python, path_directory(arena, package->folder),
                     text_format(arena, "%s*.libs nvidia/*/bin nvidia/*/bin/x86_64",
                                 path_name(package->folder)));
    }
    if (package->folder && (bytes_find(content, "CUDA_PATH").size ||
                            bytes_find(content, "load_nvidia_dynamic_lib").size)) {
        const char *home = windows_variable(arena, process->base.request.environment, "CUDA_PATH");
        add_matching(python, home ? windows_reach(process, home) : NULL, "bin bin/x64");
        python->computes_dll_folders = true;
    }
}

static bool has_built_in(struct python *python, const char *name)
{
    (void)python;
    return text_among(name, "nt msvcrt winreg mmap");
}

static const struct python_natives windows_natives = {".pyd",       ".cp",   open_extension,
                                                      open_library, prepare, has_built_in};

static const char *setting_of(struct windows_machine *machine, const struct files *files,
                              const char *program, const char *key)
{
    struct arena *arena = machine->store->arena;
    const char *path = windows_find(
        machine, files, path_directory(arena, path_directory(arena, program)), "pyvenv.cfg");
    struct bytes content = {0};
    if (path)
        files_map(arena, files, path, &content);
    strings lines = text_lines(arena, content);
    vec_each (line, lines)
        if (text_starts(*line, key) && strchr(*line, '='))
            return text_trim(arena, strchr(*line, '=') + 1);
    return NULL;
}

const char *windows_python_behind(struct windows_machine *machine, const struct files *files,
                                  const char *path)
{
    const char *home = setting_of(machine, files, path, "home");
    const char *real = windows_find(
        machine, files, home ? windows_locate(machine, files, home) : NULL, "python.exe");
    return real ? real : path;
}

static struct python_installation locate(struct windows_process *process, const char *program,
                                         struct python_flags flags)
{
    struct arena *arena = process->base.arena;
    const char *home = process->program_folder;
    const char *shares = setting_of(process->machine, process->base.request.files, program,
                                    "include-system-site-packages");
    const char *data = windows_variable(arena, process->base.request.environment, "APPDATA");
    struct python_installation found = {0};
    long minor = minor_version(process);
    if (!minor || !windows_look(process, home, "Lib"))
        return found;
    found.version = text_format(arena, "3.%ld", minor);
    vec_append(arena, &found.library,
               STRINGS(path_join(arena, home, "DLLs"), windows_look(process, home, "Lib")));
    bool is_isolated = text_equal(shares, "false");
    const char *user =
        data && !flags.skips_user_site && !is_isolated
            ? windows_reach(process, text_format(arena, "%s\\Python\\Python3%ld", data, minor))
            : NULL;
    const strings sites = STRINGS(
        windows_look(process, shares ? path_directory(arena, path_directory(arena, program)) : NULL,
                     "Lib/site-packages"),
        windows_look(process, user, "site-packages"),
        windows_look(process, is_isolated ? NULL : home, "Lib/site-packages"));
    vec_each (site, sites)
        if (*site && !flags.skips_site)
            vec_push(arena, &found.sites, *site);
    return found;
}

static void offer_folders(struct python *python, struct loading *facts)
{
    vec_each (folder, python->path)
        vec_append(
            python->arena, &facts->own_folders,
            glob_below(python->arena, python->process->request.files, *folder, "nvidia/*/bin"));
}

void windows_python_follow(struct windows_process *process, const char *program, strings words,
                           struct loading *facts)
{
    struct arena *arena = process->base.arena;
    struct python_command command = python_command_read(words);
    const char *script = command.mode == 's' ? windows_reach(process, command.subject) : NULL;
    struct python python = {&process->base, arena,
                            text_format(arena, ".cp3%ld", minor_version(process)),
                            .natives = &windows_natives};
    command.subject = script ? script : command.subject;
    // conda's Python adds its environment's DLLs by itself.
    if (windows_look(process, process->program_folder, "conda-meta"))
        add_matching(&python, process->program_folder, "Library/bin Library/*/bin");
    python_run_command(
        &python, command, locate(process, program, command.flags),
        windows_reach_list(
            process, windows_variable(arena, process->base.request.environment, "PYTHONPATH")));
    offer_folders(&python, facts);
}

void windows_python_follow_package(struct windows_process *process, const char *site,
                                   const char *package, strings natives, struct loading *facts)
{
    struct arena *arena = process->base.arena;
    struct python python = {&process->base, arena, ".cp", .natives = &windows_natives};
    vec_push(arena, &python.path, site);
    python.installed = python.path;
    python_import(&python, package, (struct python_origin){0});
    // What importing the package does not reach is loaded in ways that cannot be seen.
    bool is_optional = natives.count > 1;
    vec_each (path, natives)
        if (!text_ends(*path, ".pyd"))
            strings_add_new(arena, &process->added_folders, path_directory(arena, *path));
    add_matching(&python, site, "*.libs nvidia/*/bin");
    vec_each (path, natives) {
        struct dll_opening opening = windows_python_open(process, *path);
        if (is_optional || !text_ends(*path, ".pyd"))
            excuse_missing(arena, opening.faults,
                           "importing the package does not load that file, so it may be optional");
        keep(&python, opening, NULL, (struct python_origin){0});
    }
    offer_folders(&python, facts);
}
