// The search rules of glibc's ld.so.
#include "base/environment.h"
#include "base/path.h"
#include "loader/search.h"
#include "loader/tunables.h"

#include <ctype.h>
#include <errno.h>

// The length of NAME or {NAME} at `text`, or 0.
static size_t token_length(const char *text, const char *name)
{
    bool is_braced = text[0] == '{';
    const char *rest = text_after(text + is_braced, name);
    if (!rest || (is_braced ? *rest != '}' : isalnum((unsigned char)*rest) || *rest == '_'))
        return 0;
    return (size_t)(rest - text) + is_braced;
}

static bool is_under_default_path(const struct process *process, const char *path)
{
    vec_each (folder, process->runtime->default_path)
        if (path_below(path, *folder))
            return true;
    return false;
}

static void note_unknown_processor(struct process *process, const char *what)
{
    gaps_add(process->arena, &process->gaps, what,
             "the choice depends on the target's CPU; the oldest was assumed");
}

// Called when a file or folder for a particular processor has been met.
static void note_masks(struct process *process)
{
    struct arena *arena = process->arena;
    const strings environment = process->request.environment;
    if (environment_get(environment, "LD_HWCAP_MASK") ||
        tunable_text(arena, environment, "glibc.cpu.hwcaps") ||
        tunable_text(arena, environment, "glibc.cpu.hwcap_mask"))
        gaps_add(arena, &process->gaps, "the effect of GLIBC_TUNABLES and LD_HWCAP_MASK",
                 "they can hide the processor-specific subfolders that were searched");
}

// Replaces $ORIGIN, $LIB and $PLATFORM. NULL if a privileged program may not use the result.
static const char *expand(struct process *process, const struct loaded *owner, const char *text)
{
    struct arena *arena = process->arena;
    if (!strchr(text, '$'))
        return text;
    text_buffer result = {0};
    bool needs_trust = false;
    for (const char *at = text; *at;) {
        const char *value = NULL;
        size_t length = 0;
        if (*at == '$' && (length = token_length(at + 1, "ORIGIN"))) {
            if (process->is_secure && (at != text || (at[1 + length] && at[1 + length] != '/')))
                return NULL;
            needs_trust = process->is_secure && owner == process->program;
            value = owner->origin;
        } else if (*at == '$' && (length = token_length(at + 1, "LIB"))) {
            value = process->runtime->lib;
        } else if (*at == '$' && (length = token_length(at + 1, "PLATFORM"))) {
            value = process->runtime->platform;
            if (process->runtime->doubtful.count)
                note_unknown_processor(process, "other values of $PLATFORM");
        }
        text_put(arena, &result, value ? value : at, value ? strlen(value) : 1);
        at += 1 + length;
    }
    const char *expanded = text_finish(result);
    return needs_trust && !is_under_default_path(process, path_normalise(arena, expanded))
               ? NULL
               : expanded;
}

static strings expand_list(struct process *process, const struct loaded *owner, const char *list,
                           const char *separators)
{
    strings entries = text_fields(process->arena, list && *list ? list : NULL, separators);
    strings folders = {0};
    vec_each (entry, entries) {
        const char *folder = expand(process, owner, *entry);
        if (!folder)
            continue;
        size_t length = strlen(folder);
        while (length > 1 && folder[length - 1] == '/')
            length--;
        strings_add_new(process->arena, &folders, text_slice(process->arena, folder, length));
    }
    return folders;
}

static strings library_path(struct process *process, const char *value)
{
    return expand_list(process, process->program, value, ":;");
}

static strings run_path(struct process *process, const struct loaded *object)
{
    const struct elf_file *file = object->image->elf;
    return expand_list(process, object, file->runpath ? file->runpath : file->rpath, ":");
}

static const char *expand_name(struct process *process, const struct loaded *asker,
                               const char *name)
{
    const char *expanded = expand(process, asker, name);
    return process->is_secure && !text_equal(expanded, name) ? NULL : expanded;
}

static search_steps steps(struct process *process, const struct loaded *asker)
{
    struct arena *arena = process->arena;
    const struct elf_file *file = asker->image->elf;
    search_steps list = {0};
    for (const struct loaded *at = asker; at && !file->runpath; at = search_ancestor(process, at))
        if (!at->image->elf->runpath && at->run_path.count)
            vec_add(arena, &list, ROUTE_RPATH, at, at->run_path);
    vec_add(arena, &list, ROUTE_LIBRARY_PATH, NULL, process->library_path);
    if (file->runpath)
        vec_add(arena, &list, ROUTE_RUNPATH, asker, asker->run_path);
    if (!process->wants_setuid)
        vec_add(arena, &list, .route = ROUTE_CACHE);
    if (!file->skips_default_path)
        vec_add(arena, &list, ROUTE_DEFAULT, NULL, process->runtime->default_path);
    return list;
}

static const char *spell_kernel(struct arena *arena, uint32_t release)
{
    return text_format(arena, "%u.%u.%u", release >> 16, release >> 8 & 0xff, release & 0xff);
}

// Before 2.36, glibc takes a library that asks for a later kernel to be absent. NULL if it does
// not.
static const char *why_kernel_is_too_old(const struct process *process, uint32_t oldest)
{
    if (!oldest || !process->runtime->kernel)
        return NULL;
    const char *setting = environment_get(process->request.environment, "LD_ASSUME_KERNEL");
    const uint32_t assumed = setting ? runtime_kernel_number(setting) : 0;
    const uint32_t kernel = assumed ? assumed : process->runtime->kernel;
    return oldest > kernel ? text_format(process->arena, "it needs Linux %s, and %s %s",
                                         spell_kernel(process->arena, oldest),
                                         assumed ? "LD_ASSUME_KERNEL says" : "this host has",
                                         spell_kernel(process->arena, kernel))
                           : NULL;
}

// ldconfig sets one bit for each legacy subfolder at the end of the path.
static bool has_legacy_hwcaps(struct process *process, struct ld_cache_entry entry)
{
    const char *folder = entry.path;
    for (int count = __builtin_popcountll(entry.legacy_hwcaps); count--;) {
        folder = path_directory(process->arena, folder);
        if (!strings_contain(process->runtime->legacy_names, path_name(folder)))
            return false;
    }
    return true;
}

static const char *look_in_cache(struct process *process, const char *name)
{
    enum { ANY_ELF = 1, GENERIC_LIBC6 = 3 };
    const struct runtime *runtime = process->runtime;
    uint32_t flags = runtime->machine->cache_flags;
    const char *best = NULL, *too_new = NULL; // the latter is only for the search to explain
    size_t first, count = ld_cache_find(&runtime->cache, name, &first);
    size_t best_rank = runtime->hwcaps.count;
    for (size_t i = first; i < first + count; i++) {
        struct ld_cache_entry entry = ld_cache_at(&runtime->cache, i);
        if (entry.flags != flags && !(flags == GENERIC_LIBC6 && entry.flags == ANY_ELF))
            continue;
        if (why_kernel_is_too_old(process, entry.oldest_kernel)) {
            too_new = entry.path;
            continue;
        }
        if (entry.hwcaps_folder || entry.legacy_hwcaps)
            note_masks(process);
        if (!entry.hwcaps_folder) { // these follow the glibc-hwcaps entries
            if (best || has_legacy_hwcaps(process, entry))
                return best ? best : entry.path;
            continue;
        }
        if (runtime->doubtful.count)
            note_unknown_processor(process, entry.path);
        if (runtime->x86_level && entry.x86_level > runtime->x86_level)
            continue;
        for (size_t rank = 0; rank < best_rank; rank++) {
            if (text_equal(runtime->hwcaps.items[rank], entry.hwcaps_folder)) {
                best = entry.path;
                best_rank = rank;
            }
        }
    }
    return best ? best : too_new;
}

// The subfolders that exist in one folder of a search path.
struct folder {
    const struct runtime *runtime;
    strings subfolders;
    strings doubtful;
};

static const struct folder *read_folder(struct process *process, const char *path)
{
    struct store *store = process->request.store;
    struct arena *arena = store->arena;
    const struct files *files = process->request.files;
    const char *absolute = files_absolute(process->arena, files, path);
    struct folder **slot = (struct folder **)map_slot(arena, &store->directories, absolute);
    if (*slot && (*slot)->runtime == process->runtime)
        return *slot;
    struct folder *folder = *slot = ARENA_NEW(arena, struct folder, .runtime = process->runtime);
    if (!files_is_directory(files, absolute))
        return folder;
    vec_each (name, process->runtime->subfolders)
        if (!**name || files_is_directory(files, path_join(process->arena, absolute, *name)))
            vec_push(arena, &folder->subfolders, *name);
    vec_each (name, process->runtime->doubtful)
        if (files_is_directory(files, path_join(process->arena, absolute, *name)))
            vec_push(arena, &folder->doubtful, *name);
    return folder;
}

static void add_candidates(struct process *process, const char *path, const char *name,
                           candidates *list)
{
    struct arena *arena = process->arena;
    const struct folder *folder = read_folder(process, path);
    vec_each (subfolder, folder->doubtful)
        note_unknown_processor(process, path_join(arena, path, *subfolder));
    if (folder->subfolders.count && *folder->subfolders.items[0])
        note_masks(process);
    vec_each (subfolder, folder->subfolders)
        vec_add(arena, list, path_join(arena, path, path_join(arena, *subfolder, name)),
                !**subfolder);
    // The loader never concludes that a relative folder is absent.
    if (!folder->subfolders.count && path[0] != '/')
        vec_add(arena, list, path_join(arena, path, name), true);
}

static candidates candidates_in(struct process *process, const struct search_step *step,
                                const struct loaded *asker, const char *name)
{
    candidates list = {0};
    vec_each (folder, step->folders)
        add_candidates(process, *folder, name, &list);
    const char *cached = step->route == ROUTE_CACHE ? look_in_cache(process, name) : NULL;
    if (cached &&
        !(asker->image->elf->skips_default_path && is_under_default_path(process, cached)))
        vec_add(process->arena, &list, cached, true);
    return list;
}

static bool fits_pages(const struct runtime *runtime, const struct elf_file *file)
{
    return file->fitting_page >= runtime->page_size &&
           (!runtime->trusts_alignments || file->stated_page >= runtime->page_size);
}

static enum verdict judge(const struct process *process, const struct image *image,
                          const char **why)
{
    if (image->error == ENOENT || image->error == EACCES)
        return VERDICT_ABSENT;
    if (image->error) {
        *why = files_error_text(image->error);
        return image->info.type == FILE_REGULAR ? VERDICT_END_STEP : VERDICT_FATAL;
    }
    const struct elf_file *file = image->elf;
    const struct elf_architecture own = process->runtime->machine->architecture;
    bool has_header = file->architecture.machine || file->architecture.bits;
    if (has_header && !elf_architecture_equal(file->architecture, own)) {
        *why = search_describe_foreign(process, file);
        return VERDICT_FOREIGN;
    }
    if (file->defect || file->header_defect)
        *why = file->defect ? file->defect : file->header_defect;
    else if ((*why = why_kernel_is_too_old(process, file->oldest_kernel)))
        return VERDICT_ABSENT;
    else if (!fits_pages(process->runtime, file))
        *why =
            text_format(process->arena, "it was linked for smaller pages than this host's %llu KiB",
                        (unsigned long long)process->runtime->page_size >> 10);
    else if (file->is_position_dependent || (file->is_pie && process->runtime->refuses_pie))
        *why = "it is an executable, not a library";
    else if (!file->is_dynamic)
        *why = "it has no dynamic section";
    else
        return !process->wants_setuid || image->info.is_setuid ? VERDICT_TAKE : VERDICT_ABSENT;
    return VERDICT_FATAL;
}

static void explain_miss(struct process *process, const struct loaded *asker, struct fault *fault)
{
    struct arena *arena = process->arena;
    for (const struct loaded *at = search_ancestor(process, asker); at;
         at = search_ancestor(process, at)) {
        candidates list = {0};
        vec_each (folder, at->run_path)
            add_candidates(process, *folder, fault->name, &list);
        vec_each (candidate, list) {
            if (store_image(process->request.store, process->request.files, candidate->path)->error)
                continue;
            if (at->image->elf->runpath)
                strings_addf(arena, &fault->remarks,
                             "the RUNPATH of %s leads to it, but a RUNPATH is not inherited",
                             at->path);
            else if (asker->image->elf->runpath)
                strings_addf(arena, &fault->remarks,
                             "the RPATH of %s leads to it, but the RUNPATH of %s turns that off",
                             at->path, asker->path);
            break;
        }
    }
    if (asker->image->elf->skips_default_path)
        strings_addf(arena, &fault->remarks,
                     "%s was linked with -z nodefaultlib, so the default folders are left out",
                     asker->path);
    const char *cached = look_in_cache(process, fault->name);
    if (cached && store_image(process->request.store, process->request.files, cached)->error)
        strings_addf(arena, &fault->remarks, "ld.so.cache still lists %s, which is gone", cached);
}

const struct search_rules glibc_rules = {library_path,  run_path, expand_name, steps,
                                         candidates_in, judge,    explain_miss};
