// How Python packages get at their native libraries.
#include "base/environment.h"
#include "base/path.h"
#include "loader/python_imports.h"
#include "loader/python_path.h"
#include "system/glob.h"

static strings own_folders(struct python *python, const struct python_package *package)
{
    strings folders = {0};
    strings names = text_words(python->arena, package->folder ? "lib lib64 libs .libs" : NULL, " ");
    vec_each (name, names)
        vec_append(
            python->arena, &folders,
            glob_below(python->arena, python->process->request.files, package->folder, *name));
    if (package->folder)
        vec_push(python->arena, &folders, package->folder);
    return folders;
}

// Packages that load CUDA themselves look in NVIDIA's wheels, and then in a toolkit.
static strings vendor_folders(struct python *python)
{
    struct arena *arena = python->arena;
    const struct load_request *request = &python->process->request;
    if (python->has_vendor_folders)
        return python->vendor_folders;
    python->has_vendor_folders = true;
    vec_each (folder, python->path) {
        vec_append(arena, &python->vendor_folders,
                   glob_below(arena, request->files, *folder, "nvidia/*/lib"));
        vec_append(arena, &python->vendor_folders,
                   glob_below(arena, request->files, *folder, "cu*/lib"));
    }
    strings names = text_words(arena, "CONDA_PREFIX CUDA_PATH CUDA_HOME", " ");
    vec_each (name, names) {
        const char *prefix = environment_get(request->environment, *name);
        if (prefix && *prefix && map_get(&python->modules, "cuda.pathfinder"))
            vec_append(arena, &python->vendor_folders,
                       glob_below(arena, request->files, prefix, "lib*"));
    }
    return python->vendor_folders;
}

struct opening python_open(struct python *python, const struct python_package *package,
                           const char *path, strings more_folders)
{
    struct arena *arena = python->arena;
    struct open_request request = {path, .binds_now = true};
    // Which flags a package sets is not followed, so the most forgiving are assumed.
    if (package->sets_open_flags || python->script.sets_open_flags)
        request =
            (struct open_request){path, .is_global = true,
                                  .binds_now = !python->script.sets_open_flags && !package->folder};
    if (package->loads_libraries) {
        request.package_folders = own_folders(python, package);
        vec_append(arena, &request.package_folders, vendor_folders(python));
    }
    vec_append(arena, &request.package_folders, more_folders);
    return process_open(python->process, request);
}

static bool differs(const struct image *a, const struct image *b)
{
    return a->elf->build_id && b->elf->build_id ? !text_equal(a->elf->build_id, b->elf->build_id)
                                                : a->info.size != b->info.size;
}

// A wheel is tested with the libraries that it ships, and LD_LIBRARY_PATH beats its RUNPATH.
static void note_hidden_bundle(const struct process *process, const struct loaded *object,
                               struct opening *opening)
{
    struct arena *arena = process->arena;
    const struct load_request *request = &process->request;
    vec_each (fault, opening->faults)
        if (text_equal(fault->path, object->path) || (fault->symbols.count && !fault->name))
            return;
    vec_each (hidden, object->hides) {
        const char *path = path_normalise(arena, files_absolute(arena, request->files, *hidden));
        if (!python_site_of(arena, path) ||
            !differs(object->image, store_image(request->store, request->files, path)))
            continue;
        struct fault *fault =
            vec_add(arena, &opening->faults, FAULT_BUNDLE_HIDDEN, object->name,
                    object->needed_by->path, object->path, "LD_LIBRARY_PATH",
                    "it is not the build that the package ships", .weight = WEIGHT_RISK);
        vec_add(arena, &fault->copies, COPY_HIDDEN, path);
        return;
    }
}

void python_note_hidden_bundles(const struct process *process, struct opening *opening)
{
    const loaded_list loaded = process->objects;
    for (size_t at = opening->first_object; at < loaded.count; at++)
        if (loaded.items[at]->image && loaded.items[at]->route == ROUTE_LIBRARY_PATH)
            note_hidden_bundle(process, loaded.items[at], opening);
}

void python_keep(struct python *python, struct opening opening, const char *occasion,
                 struct python_origin origin)
{
    python_note_hidden_bundles(python->process, &opening);
    process_keep(python->process, opening,
                 (struct fault){.weight = origin.weight,
                                .occasion = occasion,
                                .source = origin.file,
                                .line = origin.line});
}

// Opens the libraries of its own that a module's source names.
static void preload(struct python *python, const struct python_package *package,
                    const struct python_source *source, struct bytes content)
{
    const strings stems = source->library_stems;
    (void)content;
    struct arena *arena = python->arena;
    strings folders = stems.count ? own_folders(python, package) : (strings){0};
    vec_each (stem, stems) {
        vec_each (folder, folders) {
            strings paths = glob_below(arena, python->process->request.files, *folder,
                                       text_format(arena, "%s.so*", *stem));
            if (!paths.count)
                continue;
            const struct open_request request = {vec_last(paths), .is_global = true,
                                                 .binds_now = true,
                                                 .package_folders = vendor_folders(python)};
            // Whether the package can do without it is not known; its extensions will show that.
            struct opening opening = process_open(python->process, request);
            if (opening.succeeds && !faults_count_fatal(opening.faults))
                python_keep(python, opening, "ctypes",
                            (struct python_origin){.weight = WEIGHT_RISK});
            else
                process_undo(python->process, opening);
            break;
        }
    }
}

static void open_extension(struct python *python, const char *name, strings variants,
                           struct python_origin origin)
{
    struct python_package *package = python_package_of(python, name);
    package->has_core = true;
    size_t chosen = 0;
    for (size_t i = 0; variants.count > 1 && i < variants.count; i++) {
        struct opening trial = python_open(python, package, variants.items[i], (strings){0});
        process_undo(python->process, trial);
        if (trial.succeeds) {
            chosen = i;
            break;
        }
    }
    python_keep(python, python_open(python, package, variants.items[chosen], (strings){0}),
                text_format(python->arena, "import %s", name), origin);
}

static void open_library(struct python *python, const struct python_statement *statement,
                         struct python_origin origin)
{
    struct arena *arena = python->arena;
    const struct open_request request = {text_copy(arena, statement->library), NULL,
                                         statement->is_global, true};
    struct opening opening = process_open(python->process, request);
    if (statement->reach == PYTHON_ALWAYS || (opening.succeeds && origin.is_users))
        python_keep(python, opening, "ctypes", origin);
    else
        process_discard(python->process, opening);
}

static bool has_built_in(struct python *python, const char *name)
{
    return elf_mentions_symbol(python->process->program->image->elf,
                               text_format(python->arena, "PyInit_%s", name));
}

const struct python_natives python_elf_natives = {".so",        ".cpython-", open_extension,
                                                  open_library, preload,     has_built_in};
