#include "base/environment.h"
#include "base/path.h"
#include "loader/python_main.h"
#include "system/glob.h"

void python_follow_command(struct process *process, strings words, struct loading *facts)
{
    struct arena *arena = process->arena;
    const struct load_request *request = &process->request;
    struct python_command command = python_command_read(words);
    struct python_installation installation =
        python_locate(arena, request->files, request->environment, words.items[0], command.flags);
    const char *version = installation.version ? installation.version : "";
    struct python python = {
        process, arena, text_format(arena, ".cpython-%s", text_replace(arena, version, ".", "")),
        .natives = &python_elf_natives};
    python_run_command(&python, command, installation,
                       text_words(arena, environment_get(request->environment, "PYTHONPATH"), ":"));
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
    struct python python = {process, arena, ".cpython-", .natives = &python_elf_natives};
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
