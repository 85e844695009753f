#include "fix/windows_cures.h"

#include "base/dll_names.h"
#include "base/path.h"
#include "formats/pe_resources.h"
#include "loader/windows_machine.h"
#include "system/glob.h"

enum { MOST_COPIES = 12 };

struct finder {
    struct arena *arena;
    struct windows_machine *machine;
    const struct files *files;
    const struct loading *facts;
    places places;
};

static void add_below(struct finder *finder, const char *written, const char *patterns,
                      const char *origin)
{
    const char *folder = written ? windows_locate(finder->machine, finder->files, written) : NULL;
    strings list = text_words(finder->arena, folder ? patterns : NULL, ";");
    vec_each (pattern, list) {
        strings found = text_equal(*pattern, ".")
                            ? (strings){&folder, 1, 0}
                            : glob_below(finder->arena, finder->files, folder, *pattern);
        vec_each (path, found)
            vec_add(finder->arena, &finder->places, path_normalise(finder->arena, *path), origin);
    }
}

static void add_list(struct finder *finder, const char *list, const char *origin)
{
    strings entries = windows_entries(finder->arena, finder->machine, list);
    vec_each (entry, entries)
        add_below(finder, *entry, ".", origin);
}

// Best first: a toolkit's own folder comes before wherever somebody may have put a copy.
static void list_places(struct finder *finder, strings environment, const struct fault *fault)
{
    static const char binaries[] = "bin;bin/x64;bin64;Library/bin";
    struct arena *arena = finder->arena;
    const struct windows_host *host = finder->machine->host;
    vec_each (assignment, environment) {
        const char *name = text_slice(arena, *assignment, strcspn(*assignment, "="));
        if (text_matches(dll_folded(arena, name), "cuda_* cudnn* conda_prefix msmpi_bin"))
            add_below(finder, windows_variable(arena, environment, name),
                      text_format(arena, "%s;.", binaries), text_format(arena, "%%%s%%", name));
    }
    for (size_t i = 0; host && i < host->toolkits.count; i++)
        add_below(finder, host->toolkits.items[i], binaries, "named in the registry");
    add_below(finder, "C:\\",
              "Program Files*/NVIDIA GPU Computing Toolkit/CUDA/*/bin;"
              "Program Files*/NVIDIA GPU Computing Toolkit/CUDA/*/bin/x64;CUDA*/bin*;"
              "Program Files/NVIDIA/CUDNN/*/bin;Program Files/NVIDIA/CUDNN/*/bin/*",
              NULL);
    add_list(finder, host ? host->saved_path : NULL, "on the PATH that a new terminal gets");
    add_list(finder, windows_variable(arena, environment, "PATH"), NULL);
    vec_each (folder, finder->facts->own_folders)
        add_below(finder, *folder, ".;lib;bin;native*", NULL);
    add_below(finder, path_directory(arena, fault->needed_by), ".;*;../bin;../lib", NULL);
    add_below(finder, ".", ".;lib;bin", NULL);
    add_below(finder, "C:\\", "Program Files*/NVIDIA Corporation/PhysX/Common", NULL);
    const strings system = STRINGS(finder->machine->system32, finder->machine->syswow64);
    vec_each (folder, system)
        add_below(finder, *folder, ".", NULL);
}

static const char *misfit_of(const struct finder *finder, const struct fault *fault,
                             const struct pe_file *file)
{
    const char *machine = pe_machine_name(finder->arena, file->machine);
    if (file->defect)
        return file->defect;
    if (!text_equal(machine, finder->facts->windows_machine))
        return text_format(finder->arena, "it is for %s", machine);
    vec_each (symbol, fault->symbols)
        if (!pe_find_export(file, pe_import_spelled(symbol->name)).exists)
            return text_format(finder->arena, "it lacks %s too", symbol->spelled);
    return NULL;
}

static void add_copy(struct finder *finder, struct fault *fault, enum copy_relation relation,
                     const char *path, const char *origin)
{
    struct arena *arena = finder->arena;
    const char *shown = windows_spell(arena, finder->machine, path);
    vec_each (copy, fault->copies)
        if (text_equal(copy->path, shown))
            return;
    if (fault->copies.count >= MOST_COPIES || text_equal(shown, fault->path))
        return;
    const struct pe_file *file = windows_read(finder->machine, finder->files, path);
    const char *version = pe_version(arena, file);
    if (version)
        origin =
            text_format(arena, "version %s%s%s", version, origin ? ", " : "", origin ? origin : "");
    vec_add(arena, &fault->copies, relation, shown, .place = origin,
            .misfit = relation == COPY_OTHER_VERSION ? NULL : misfit_of(finder, fault, file));
}

static void add_other_releases(struct finder *finder, struct fault *fault)
{
    struct arena *arena = finder->arena;
    const char *family = dll_family(arena, fault->name);
    bool has_good = false;
    vec_each (copy, fault->copies)
        has_good |= !copy->misfit;
    size_t first = fault->copies.count;
    vec_each (place, finder->places) {
        strings paths = windows_list(finder->machine, finder->files, place->folder,
                                     text_format(arena, "%s[-0-9]*.dll", family));
        vec_each (path, paths)
            add_copy(finder, fault, COPY_OTHER_VERSION, *path, place->origin);
    }
    // Beside a good copy they are no near misses, but users suspect them.
    for (size_t at = first; has_good && at < fault->copies.count && at < first + 2; at++)
        strings_addf(arena, &fault->remarks,
                     "%s does not matter: it has another name, so it is never loaded in its place",
                     fault->copies.items[at].path);
}

static void find_copies(struct treatment *treatment, const struct loading *facts,
                        struct fault *fault)
{
    struct arena *arena = treatment->arena;
    const struct mender *mender = treatment->mender;
    struct finder finder = {arena, windows_machine_of(mender->store, mender->files), mender->files,
                            facts};
    if (!fault_wants_cure(fault) || !fault->needed_by || fault_is_of_cuda(fault) ||
        fault->kind == FAULT_STRAY_COPY || fault->kind == FAULT_METHOD_MISSING ||
        fault->copies.count)
        return;
    vec_each (object, facts->objects)
        for (size_t i = 0; text_equal(object->name, fault->name) && i < object->hides.count; i++)
            add_copy(&finder, fault, COPY_HIDDEN,
                     windows_locate(finder.machine, finder.files, object->hides.items[i]), NULL);
    // Another program's copy of Microsoft's DLLs is no cure.
    enum dll_supplier supplier = dll_supplier_of(arena, fault->name);
    if (supplier != DLL_UNKNOWN && supplier != DLL_TOOLKIT && supplier != DLL_CUDNN)
        return;
    list_places(&finder, mender->environment, fault);
    vec_each (place, finder.places) {
        const char *path = windows_find(finder.machine, finder.files, place->folder, fault->name);
        if (path && !strstr(path, "!/"))
            add_copy(&finder, fault, COPY_SAME_NAME, path, place->origin);
    }
    if (fault->kind == FAULT_LIBRARY_MISSING)
        add_other_releases(&finder, fault);
}

static struct edit edit_to_reach(struct arena *arena, const struct fault *fault, const char *folder)
{
    const char *option = fault->search_option, *listed = option ? strchr(option, '=') : NULL;
    if (listed)
        return (struct edit){EDIT_OPTION, text_slice(arena, option, (size_t)(listed + 1 - option)),
                             text_format(arena, "%s;%s", folder, listed + 1)};
    return (struct edit){option ? EDIT_DLL_DIRECTORY : EDIT_PREPEND, option ? option : "PATH",
                         folder};
}

// A file that comes earlier than PATH in the search can only be moved away.
static bool may_remove(struct arena *arena, const struct fault *fault)
{
    return fault->path && fault->found_by && !fault->is_opened && !strstr(fault->path, "!\\") &&
           !strstr(fault->path, "!/") && !text_equal(fault->found_by, "KnownDLLs") &&
           !text_equal(fault->found_by, "a manifest") &&
           (!text_equal(fault->found_by, "the system folder") ||
            dll_supplier_of(arena, fault->name) == DLL_TOOLKIT ||
            dll_supplier_of(arena, fault->name) == DLL_CUDNN);
}

static proposals propose(struct treatment *treatment, const struct loading *facts,
                         struct fault *fault)
{
    struct arena *arena = treatment->arena;
    const struct edit removal = {EDIT_REMOVE, fault->path, ""};
    proposals list = {0};
    (void)facts;
    for (int removes = 0; removes <= may_remove(arena, fault); removes++) {
        if (removes) {
            struct proposal *alone = vec_add(arena, &list, .copy = NULL);
            vec_push(arena, &alone->edits, removal);
        }
        vec_each (copy, fault->copies) {
            const char *folder = path_directory(arena, copy->path);
            if (copy->misfit || copy->relation == COPY_OTHER_VERSION || strchr(folder, ';'))
                continue;
            struct proposal *proposal = vec_add(arena, &list, .copy = copy);
            if (removes)
                vec_push(arena, &proposal->edits, removal);
            vec_push(arena, &proposal->edits, edit_to_reach(arena, fault, folder));
        }
    }
    return list;
}

static bool is_same_file(const struct treatment *treatment, const char *a, const char *b)
{
    return text_equal(dll_folded(treatment->arena, a), dll_folded(treatment->arena, b));
}

const struct cures windows_cures = {find_copies, propose, is_same_file};
