#include "inspect/targets.h"

#include "base/path.h"
#include "inspect/subject.h"
#include "loader/interpreter.h"

#include <errno.h>

enum {
    SEARCH_SECONDS = 3,
    MOST_DEPTH = 64,
    TARGETS_PER_TRIM = 16,
    MOST_IMAGES = 8192, // each is a mapping, and the kernel allows only so many
};

struct walker {
    struct arena *arena;
    const struct targets_request *request;
    struct survey *survey;
    struct mender mender;
    struct map seen;
    size_t scripts;
};

static void renew_store(struct walker *walker)
{
    if (walker->mender.store)
        arena_destroy(walker->mender.store->arena);
    walker->mender =
        (struct mender){store_create(arena_create()), walker->request->files,
                        walker->request->environment, .seconds_left = walker->mender.seconds_left};
}

// A program behaves the same under all its names; a library's $ORIGIN follows its folder.
static bool is_new(struct walker *walker, const struct image *image, const char *path)
{
    const struct file_id id = image->info.id;
    const char *folder = image->elf->role == ELF_PROGRAM ? "" : path_directory(walker->arena, path);
    return map_mark(walker->arena, &walker->seen,
                    text_format(walker->arena, "%llx %llx %s", (unsigned long long)id.device,
                                (unsigned long long)id.inode, folder));
}

static void keep(struct walker *walker, struct loading *facts, bool keeps_objects)
{
    struct arena *arena = walker->arena;
    struct survey *survey = walker->survey;
    vec_each (gap, facts->gaps)
        gaps_add(arena, &survey->gaps, text_copy(arena, gap->what), text_copy(arena, gap->why));
    facts->gaps.count = 0;
    if (!keeps_objects)
        facts->objects.count = 0;
    if (facts->faults.count || keeps_objects)
        vec_add(arena, &survey->sightings, .loading = record_copy(arena, &loading_record, facts));
    if (++survey->files_checked % TARGETS_PER_TRIM == 0)
        store_trim(walker->mender.store);
}

static void check(struct walker *walker, const char *path, const char *name, bool is_named)
{
    const struct targets_request *request = walker->request;
    const struct subject subject = {walker->mender.store, request->files,
                                    request->environment, .file = path,
                                    .name = name,         .lists_hidden = request->wants_tree};
    struct arena *scratch = arena_create();
    struct loading *facts = subject_diagnose(scratch, &subject, &walker->mender);
    walker->survey->is_unjudged |= is_named && facts->is_unjudged;
    keep(walker, facts, request->wants_tree || (is_named && request->paths.count == 1));
    arena_destroy(scratch);
}

static void check_found_file(struct walker *walker, const char *path, const char *name)
{
    if (walker->mender.store->images.count > MOST_IMAGES)
        renew_store(walker);
    const struct image *image = store_image(walker->mender.store, walker->request->files, path);
    if (image->error) {
        gaps_add(walker->arena, &walker->survey->gaps, name,
                 image->error == ENOENT ? "it is a link to nothing"
                                        : files_error_text(image->error));
        return;
    }
    const struct elf_file *file = image->elf;
    walker->scripts += bytes_start_with(image->content, "#!");
    if (file->role == ELF_NOT_ELF || file->role == ELF_UNLOADABLE || !is_new(walker, image, path))
        return;
    if (file->defect) {
        struct loading facts = {.target = name};
        vec_add(walker->arena, &facts.faults, FAULT_LIBRARY_INVALID, name, .path = path,
                .detail = file->defect);
        keep(walker, &facts, false);
    } else if (!file->machine ||
               !interpreter_could_run(walker->arena, walker->request->files, file)) {
        gaps_add(walker->arena, &walker->survey->gaps, name,
                 text_format(walker->arena, "it is for %s",
                             elf_architecture_name(walker->arena, file->architecture)));
    } else {
        check(walker, path, name, false);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH
static const char *check_folder(struct walker *walker, const char *path, const char *name,
                                int depth)
{
    struct arena *arena = walker->arena;
    directory_entries entries;
    int error = files_list(arena, walker->request->files, path, &entries);
    if (error || depth > MOST_DEPTH)
        return error ? files_error_text(error) : "it lies more than 64 folders deep";
    vec_each (entry, entries) {
        const char *inner = path_join(arena, path, entry->name);
        const char *inner_name = path_join(arena, name, entry->name);
        const char *why = NULL;
        if (entry->is_directory)
            why = check_folder(walker, inner, inner_name, depth + 1);
        else if (!entry->is_link || !files_is_directory(walker->request->files, inner))
            check_found_file(walker, inner, inner_name);
        if (why)
            gaps_add(arena, &walker->survey->gaps, inner_name, why);
    }
    return NULL;
}

// Returns why the input cannot be read, or NULL.
static const char *check_named(struct walker *walker, const char *name)
{
    const struct files *files = walker->request->files;
    const char *path = files_import(walker->arena, files, name);
    if (files_is_directory(files, path))
        return check_folder(walker, path, name, 0);
    const struct image *image = store_image(walker->mender.store, files, path);
    if (image->error)
        return files_error_text(image->error);
    if (image->elf->defect && !bytes_start_with(image->content, "#!"))
        return image->elf->defect;
    check(walker, path, name, true);
    return NULL;
}

void targets_survey(struct arena *arena, const struct targets_request *request,
                    struct survey *survey)
{
    struct walker walker = {arena, request, survey, .mender.seconds_left = SEARCH_SECONDS};
    renew_store(&walker);
    vec_each (name, request->paths) {
        const char *why = check_named(&walker, *name);
        if (why)
            strings_addf(arena, &survey->unreadable, "cannot check %s: %s", *name, why);
    }
    if (walker.scripts)
        gaps_add(arena, &survey->gaps,
                 text_format(arena, "%zu script%s", walker.scripts, text_plural(walker.scripts)),
                 "in a folder, only ELF files are checked");
    if (!survey->files_checked && !survey->unreadable.count) {
        gaps_add(arena, &survey->gaps, strings_phrase(arena, request->paths, 3),
                 "there is no program or library to check");
        survey->is_unjudged = true;
    }
    arena_adopt(arena, walker.mender.store->arena);
}
