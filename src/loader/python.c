#include "base/environment.h"
#include "base/path.h"
#include "loader/python_imports.h"
#include "loader/python_path.h"
#include "system/glob.h"

#include <errno.h>

struct python_command {
    struct python_flags flags;
    char mode; // 'c', 'm', 's' for a script, or 0 for none of them
    const char *subject;
    strings arguments;
};

static struct python_command read_command(strings words)
{
    struct python_command command = {0};
    for (size_t at = 1; at < words.count && !command.mode; at++) {
        const char *word = words.items[at];
        if (word[0] != '-' || !word[1]) {
            command.mode = word[0] == '-' ? 0 : 's';
            command.subject = word;
            break;
        }
        at += text_equal(word, "--check-hash-based-pycs");
        for (const char *letter = word + 1; word[1] != '-' && *letter; letter++) {
            command.flags.ignores_environment |= *letter == 'E' || *letter == 'I';
            command.flags.skips_user_site |= *letter == 's' || *letter == 'I';
            command.flags.skips_own_folder |= *letter == 'P' || *letter == 'I';
            command.flags.skips_site |= *letter == 'S';
            if (!strchr("cmWX", *letter))
                continue;
            const char *value = letter[1]            ? letter + 1
                                : ++at < words.count ? words.items[at]
                                                     : NULL;
            if (value && strchr("cm", *letter))
                command = (struct python_command){command.flags, *letter, value,
                                                  strings_range(words, at + 1, words.count)};
            break;
        }
    }
    return command;
}

// The modules that are built into the interpreter have no file.
static bool is_built_in(struct python *python, const char *name)
{
    return name[0] == '_' ||
           text_among(name, "sys time builtins marshal posix gc errno itertools") ||
           elf_mentions_symbol(python->process->program->image->elf,
                               text_format(python->arena, "PyInit_%s", name)) ||
           text_among(name,
                      "array atexit binascii cmath faulthandler fcntl grp math pwd pyexpat select "
                      "syslog unicodedata zlib");
}

static void note_gaps(struct python *python)
{
    struct arena *arena = python->arena;
    strings names = {0};
    vec_each (name, python->unfound)
        if (!is_built_in(python, *name))
            vec_push(arena, &names, *name);
    if (names.count)
        gaps_add(arena, &python->process->gaps,
                 text_format(arena, "the module%s %s", text_plural(names.count),
                             strings_phrase(arena, names, 5)),
                 python->path_is_uncertain
                     ? "not on the path that Python starts with, which the script changes"
                     : "not found as a file on Python's path");
    gaps_add(arena, &python->process->gaps, "later imports",
             "a package's conditional, computed and compiled imports are not followed");
}

// The working directory if there is no script.
static const char *folder_of_script(struct python *python, const char *script)
{
    const struct files *files = python->process->request.files;
    const char *real = script ? files_real_path(python->arena, files, script) : NULL;
    if (!real)
        return files_absolute(python->arena, files, "");
    return files_is_directory(files, real) ? real : path_directory(python->arena, real);
}

static void run_script(struct python *python, const char *path, const char *package_name)
{
    struct bytes source;
    int error = files_map(python->arena, python->process->request.files, path, &source);
    if (error == ENOENT || error == EACCES)
        vec_add(python->arena, &python->process->faults, FAULT_PROGRAM_MISSING, path,
                .detail = files_error_text(error));
    else if (error || bytes_start_with(source, "PK"))
        gaps_add(python->arena, &python->process->gaps, path, "it is not a source file");
    else
        python_run_source(python, source, path, package_name, true, (struct python_origin){0});
}

// `python -m mpi4py train.py` goes on to run the script.
static void run_hosted_script(struct python *python, struct python_command command)
{
    if (!text_matches(command.subject, "mpi4py mpi4py.run mpi4py.futures cProfile profile pdb "
                                       "torch.distributed.run torch.distributed.launch"))
        return;
    vec_each (word, command.arguments) {
        if (text_ends(*word, ".py") && **word != '-') {
            vec_insert(python->arena, &python->path, 0, folder_of_script(python, *word));
            run_script(python, *word, "");
            return;
        }
    }
}

static void run_main(struct python *python, struct python_command command)
{
    const char *package_name = "";
    if (command.mode == 'c') {
        python_run_source(python, text_bytes(command.subject), "<string>", "", true,
                          (struct python_origin){0});
    } else if (command.mode == 's') {
        bool is_folder = files_is_directory(python->process->request.files, command.subject);
        run_script(python,
                   is_folder ? path_join(python->arena, command.subject, "__main__.py")
                             : command.subject,
                   "");
    } else {
        const char *file = python_find_main(python, command.subject, &package_name);
        if (file)
            run_script(python, file, package_name);
        else
            vec_push(python->arena, &python->unfound, command.subject);
        python->process->is_unjudged |= !file;
        run_hosted_script(python, command);
    }
    python_run_deferred(python);
}

void python_follow_command(struct process *process, strings words, struct loading *facts)
{
    struct arena *arena = process->arena;
    const struct load_request *request = &process->request;
    struct python_command command = read_command(words);
    struct python_installation installation =
        python_locate(arena, request->files, request->environment, words.items[0], command.flags);
    if (!command.mode || !installation.version) {
        gaps_add(arena, &process->gaps, "what Python goes on to import",
                 command.mode ? "its standard library was not found" : "no script is named");
        return;
    }
    struct python python = {
        process, arena,
        text_format(arena, ".cpython-%s", text_replace(arena, installation.version, ".", ""))};
    if (!command.flags.skips_own_folder)
        vec_push(arena, &python.path,
                 folder_of_script(&python, command.mode == 's' ? command.subject : NULL));
    strings extra = text_words(arena,
                               command.flags.ignores_environment
                                   ? NULL
                                   : environment_get(request->environment, "PYTHONPATH"),
                               ":");
    vec_each (folder, extra) {
        vec_push(arena, &python.path, files_absolute(arena, request->files, *folder));
        if (python_site_of(arena, *folder))
            vec_push(arena, &python.installed, vec_last(python.path));
    }
    vec_append(arena, &installation.library, installation.sites);
    vec_append(arena, &python.path, installation.library);
    vec_append(arena, &python.installed, installation.library);
    run_main(&python, command);
    note_gaps(&python);
    vec_each (folder, python.path)
        vec_append(arena, &facts->own_folders,
                   glob_below(arena, request->files, *folder, "nvidia/*/lib"));
}

bool python_is_extension(struct arena *arena, const struct elf_file *file, const char *path)
{
    const char *name = path_name(path);
    name = text_slice(arena, name, strcspn(name, "."));
    if (text_equal(name, "__init__"))
        name = path_name(path_directory(arena, path));
    return elf_exports(file, text_format(arena, "PyInit_%s", name)) ||
           (elf_exports(file, text_format(arena, "init%s", name)) &&
            elf_mentions_symbol(file, "Py_InitModule4_64"));
}

// auditwheel renames what it bundles: libgfortran-040039e1.so.5.
static bool is_bundled_name(const char *name)
{
    return text_matches(name,
                        "*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].so*");
}

// Whether something outside the package, other than the system's runtime, could put it right.
static bool is_external(const struct fault *fault)
{
    if (fault->kind == FAULT_LIBRARY_MISSING || fault->kind == FAULT_VERSION_MISSING)
        return !is_bundled_name(fault->name) &&
               !text_matches(fault->name, "libc.so* libm.so* libstdc++.so*");
    return fault->kind == FAULT_SYMBOL_UNDEFINED && !fault->name && !fault->provider;
}

static void excuse_missing(struct arena *arena, faults list, const char *why)
{
    vec_each (fault, list) {
        if (!is_external(fault) || fault->weight == WEIGHT_REMARK)
            continue;
        fault->weight = WEIGHT_REMARK;
        vec_push(arena, &fault->remarks, why);
    }
}

static bool requires_other_packages(struct arena *arena, const struct files *files,
                                    const char *wheel)
{
    strings paths = glob_below(arena, files, wheel, "*.dist-info/METADATA");
    strings lines = paths.count ? files_head_lines(arena, files, paths.items[0]) : (strings){0};
    vec_each (line, lines)
        if (text_starts(*line, "Requires-Dist:") && !strstr(*line, "extra ==") &&
            !text_starts(*line, "Requires-Dist: numpy"))
            return true;
    return false;
}

static bool has_variant_name(const char *path)
{
    const char *name = path_name(path), *tag = strstr(name, ".cpython-");
    return tag && strchr(name, '.') != tag;
}

static size_t count_failures(struct python *python, const struct python_package *package,
                             strings extensions, strings more_folders)
{
    size_t count = 0;
    vec_each (path, extensions) {
        struct opening trial = python_open(python, package, *path, more_folders);
        count += !trial.succeeds;
        process_undo(python->process, trial);
    }
    return count;
}

struct loaded *python_follow_package(struct process *process, const char *site, const char *package,
                                     strings extensions, struct loading *facts)
{
    struct arena *arena = process->arena;
    const struct files *files = process->request.files;
    struct python python = {process, arena, ".cpython-"};
    vec_push(arena, &python.path, site);
    python.installed = python.path;
    size_t before = process->objects.count;
    if (package)
        python_import(&python, package, (struct python_origin){0});
    // Where importing the package reaches native code, what it does not reach may be optional.
    // So may the few that fail among many that load.
    bool has_core = process->objects.count > before;
    strings neighbours = package && python_site_of(arena, site)
                             ? glob_below(arena, files, site, "*/lib")
                             : (strings){0};
    struct loaded *last = NULL;
    const struct python_package *owner = python_package_of(&python, package);
    bool are_optional =
        extensions.count > 1 &&
        (has_core || 2 * count_failures(&python, owner, extensions, neighbours) < extensions.count);
    vec_each (path, extensions) {
        struct opening opening = python_open(&python, owner, *path, neighbours);
        const struct image *image = opening.object->image;
        bool is_library = image && !python_is_extension(arena, image->elf, *path);
        bool is_optional =
            are_optional || is_library || (extensions.count > 1 && has_variant_name(*path));
        if (is_optional)
            excuse_missing(
                arena, opening.faults,
                is_library
                    ? "whatever loads that library may bring what it needs"
                    : "importing the package does not load that extension, so it may be optional");
        python_keep(&python, opening, NULL, (struct python_origin){0});
        if (is_optional && !faults_count_fatal(opening.faults))
            process_discard(process, opening);
        last = opening.object;
        store_trim(process->request.store);
    }
    if (text_ends(site, "!") && requires_other_packages(arena, files, site))
        excuse_missing(arena, process->faults,
                       "it may come with another package that the wheel requires");
    facts->own_folders = glob_below(arena, files, site, "nvidia/*/lib");
    return last;
}
