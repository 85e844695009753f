#include "loader/search.h"

#include "base/path.h"

#include <errno.h>

static search_steps steps_for(struct process *process, const struct loaded *asker, const char *name)
{
    search_steps steps = {0};
    if (strchr(name, '/')) {
        vec_add(process->arena, &steps, .route = ROUTE_PATH);
        return steps;
    }
    steps = process->rules->steps(process, asker);
    const struct search_step package = {ROUTE_PACKAGE, NULL, process->opening.package_folders};
    if (package.folders.count)
        vec_insert(process->arena, &steps, process->opening.prefers_package ? 0 : steps.count,
                   package);
    return steps;
}

static candidates candidates_in(struct process *process, const struct search_step *step,
                                const struct loaded *asker, const char *name)
{
    candidates only = {0};
    if (step->route != ROUTE_PATH)
        return process->rules->candidates(process, step, asker, name);
    vec_add(process->arena, &only, name, true);
    return only;
}

static void describe_search(struct process *process, search_steps steps, struct fault *fault)
{
    struct arena *arena = process->arena;
    vec_each (step, steps) {
        const char *route = route_phrase(arena, step->route, step->owner);
        strings folders = {0};
        vec_each (folder, step->folders)
            vec_push(arena, &folders,
                     **folder == '/' ? path_normalise(arena, *folder)
                     : **folder      ? *folder
                                     : ".");
        if (step->route == ROUTE_CACHE || step->route == ROUTE_DEFAULT)
            vec_push(arena, &fault->searched, route);
        else if (folders.count && step->route != ROUTE_PACKAGE)
            strings_addf(arena, &fault->searched, "%s (%s)", route,
                         strings_phrase(arena, folders, 4));
    }
}

static void note_passed_over(struct process *process, struct fault *fault, const char *path,
                             const char *place, const char *why)
{
    vec_each (copy, fault->copies)
        if (text_equal(copy->path, path))
            return;
    vec_add(process->arena, &fault->copies, .relation = COPY_SAME_NAME, .path = path,
            .place = place, .misfit = why);
}

// Returns whether the search ends here, with a file or with a fault.
static bool search_step(struct process *process, const struct search_step *step,
                        const struct loaded *asker, struct loaded *found, struct fault *fault)
{
    const struct files *files = process->request.files;
    candidates list = candidates_in(process, step, asker, found->name);
    vec_each (candidate, list) {
        struct image *image = store_image(process->request.store, files, candidate->path);
        const char *why = NULL;
        enum verdict verdict = process->rules->judge(process, image, &why);
        if (verdict == VERDICT_ABSENT && !why && image->error != EACCES)
            continue;
        if (verdict == VERDICT_TAKE &&
            store_is_noexec(process->request.store, files, image, candidate->path)) {
            verdict = VERDICT_FATAL;
            why = "its file system is mounted noexec";
        }
        if (verdict == VERDICT_TAKE) {
            found->path = candidate->path;
            found->image = image;
            found->route = step->route;
            found->route_owner = step->owner;
            return true;
        }
        const char *place = route_phrase(process->arena, step->route, step->owner);
        bool is_fatal = verdict == VERDICT_FATAL || verdict == VERDICT_FATAL_FOREIGN;
        if (is_fatal || (verdict == VERDICT_FOREIGN && !fault->path)) {
            fault->kind =
                verdict == VERDICT_FATAL ? FAULT_LIBRARY_INVALID : FAULT_WRONG_ARCHITECTURE;
            fault->path = candidate->path;
            fault->found_by = place;
            fault->detail = why;
        } else {
            note_passed_over(process, fault, candidate->path, place,
                             why ? why : files_error_text(image->error));
        }
        if (is_fatal || (verdict == VERDICT_END_STEP && candidate->ends_folder))
            return is_fatal;
    }
    return false;
}

bool search_library(struct process *process, const struct loaded *asker, struct loaded *found,
                    struct fault *fault)
{
    *fault = (struct fault){.kind = FAULT_LIBRARY_MISSING, .name = found->name};
    search_steps steps = steps_for(process, asker, found->name);
    vec_each (step, steps)
        if (search_step(process, step, asker, found, fault))
            return found->image;
    describe_search(process, steps, fault);
    if (!strchr(found->name, '/'))
        process->rules->explain_miss(process, asker, fault);
    return false;
}

static bool is_hidden_already(struct process *process, const struct loaded *winner,
                              const struct image *image)
{
    vec_each (path, winner->hides)
        if (store_image(process->request.store, process->request.files, *path) == image)
            return true;
    return false;
}

void search_hidden(struct process *process, const struct loaded *asker, const char *name,
                   struct loaded *winner)
{
    search_steps steps = steps_for(process, asker, name);
    vec_each (step, steps) {
        candidates list = candidates_in(process, step, asker, name);
        vec_each (candidate, list) {
            const char *why;
            const struct image *image =
                store_image(process->request.store, process->request.files, candidate->path);
            if (image != winner->image && step->route != ROUTE_PACKAGE &&
                process->rules->judge(process, image, &why) == VERDICT_TAKE &&
                !is_hidden_already(process, winner, image))
                vec_push(process->arena, &winner->hides, candidate->path);
        }
    }
}

const char *search_describe_foreign(const struct process *process, const struct elf_file *file)
{
    return text_format(
        process->arena, "it is for %s, and the process is %s",
        elf_architecture_name(process->arena, file->architecture),
        elf_architecture_name(process->arena, process->program->image->elf->architecture));
}

void search_read_ahead(struct process *process, loaded_list askers)
{
    enum { FEWEST_ASKERS = 8 };
    const struct search_step cache = {.route = ROUTE_CACHE};
    struct map seen = {0};
    strings paths = {0};
    // A store that has served other programs holds most of them already.
    if (askers.count < FEWEST_ASKERS || !process->runtime->cache.count ||
        process->runtime->doubtful.count ||
        process->request.store->images.count > 2 * process->objects.count)
        return;
    vec_each (asker, askers) {
        for (size_t i = 0; (*asker)->image && i < (*asker)->image->elf->needs.count; i++) {
            const char *name = (*asker)->image->elf->needs.items[i].name;
            if (map_get(&process->known_names, name) || !map_mark(process->arena, &seen, name))
                continue;
            candidates list = process->rules->candidates(process, &cache, *asker, name);
            vec_each (candidate, list)
                vec_push(process->arena, &paths, candidate->path);
        }
    }
    store_read_ahead(process->arena, process->request.store, process->request.files, paths);
}
