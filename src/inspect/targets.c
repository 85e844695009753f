#include "inspect/targets.h"

#include "base/environment.h"
#include "base/path.h"
#include "formats/pe_file.h"
#include "inspect/walker.h"
#include "loader/interpreter.h"
#include "system/search_path.h"

#include <errno.h>

enum {
    SEARCH_SECONDS = 3,
    MOST_DEPTH = 64,
    MOST_IMAGES = 8192, // each is a mapping, and the kernel allows only so many
};

struct tour {
    struct walker walker;
    struct map seen;
    size_t scripts;
};

// A program behaves the same under all its names; a library's $ORIGIN follows its folder.
static bool is_new(struct tour *tour, const struct image *image, const char *path)
{
    struct arena *arena = tour->walker.arena;
    const struct file_id id = image->info.id;
    const char *folder = image->elf->role == ELF_PROGRAM ? "" : path_directory(arena, path);
    return map_mark(arena, &tour->seen,
                    text_format(arena, "%llx %llx %s", (unsigned long long)id.device,
                                (unsigned long long)id.inode, folder));
}

static void check_site(struct walker *walker, const char *root, const char *name, bool is_named)
{
    if (!walker_check_windows_site(walker, root, name, is_named))
        walker_check_site(walker, root, name, is_named);
}

static void check_jar(struct walker *walker, const char *root, const char *name, bool is_named)
{
    if (!walker_check_windows_jar(walker, root, name, is_named))
        walker_check_jar(walker, root, name, is_named);
}

static bool is_archive_name(const char *path)
{
    return text_matches(path, "*.jar *.war *.whl");
}

// Returns why the archive cannot be read, or NULL.
static const char *check_archive(struct walker *walker, const char *path, const char *name,
                                 bool is_named)
{
    const char *root = text_format(walker->arena, "%s!", path);
    struct file_info info;
    int error = files_stat(walker->files, root, &info);
    if (!error)
        (text_ends(path, ".whl") ? check_site : check_jar)(walker, root, name, is_named);
    walker_renew(walker); // gives back the space that its members were unpacked to
    return error ? files_error_text(error) : NULL;
}

// Returns why the file was not checked, if that is worth saying.
static const char *check_found_file(struct tour *tour, const char *path, const char *name)
{
    struct walker *walker = &tour->walker;
    char start[5] = "";
    if (!is_archive_name(path) && files_peek(walker->files, path, start, sizeof start - 1) &&
        !text_equal(start, "\177ELF") && !text_starts(start, "MZ")) {
        tour->scripts += text_starts(start, "#!");
        return NULL;
    }
    if (walker->mender.store->images.count > MOST_IMAGES)
        walker_renew(walker);
    const struct image *image = store_image(walker->mender.store, walker->files, path);
    if (image->error)
        return image->error == ENOENT ? "it is a link to nothing" : files_error_text(image->error);
    if (is_archive_name(path))
        return is_new(tour, image, path) ? check_archive(walker, path, name, false) : NULL;
    if (pe_is_meant(image->content))
        return walker_check_pe(walker, path, name, false);
    const struct elf_file *file = image->elf;
    tour->scripts += bytes_start_with(image->content, "#!");
    if (file->role == ELF_NOT_ELF || file->role == ELF_UNLOADABLE || !is_new(tour, image, path))
        return NULL;
    if (file->defect) {
        struct loading facts = {.target = name};
        vec_add(walker->arena, &facts.faults, FAULT_LIBRARY_INVALID, name, .path = path,
                .detail = file->defect);
        walker_keep(walker, &facts, false);
        return NULL;
    }
    if (!file->machine || !interpreter_could_run(walker->arena, walker->files, file))
        return text_format(walker->arena, "it is for %s",
                           elf_architecture_name(walker->arena, file->architecture));
    walker_check(walker, (struct subject){.file = path, .name = name});
    return NULL;
}

static bool is_site(const char *path, directory_entries entries)
{
    vec_each (entry, entries)
        if (entry->is_directory && text_ends(entry->name, ".dist-info"))
            return true;
    return text_matches(path, "*site-packages *site-packages/ *dist-packages *dist-packages/");
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH
static const char *check_folder(struct tour *tour, const char *path, const char *name, int depth)
{
    struct walker *walker = &tour->walker;
    struct arena *arena = walker->arena;
    directory_entries entries;
    int error = files_list(arena, walker->files, path, &entries);
    if (error || depth > MOST_DEPTH)
        return error ? files_error_text(error) : "it lies more than 64 folders deep";
    if (is_site(path, entries)) {
        check_site(walker, path, name, !depth);
        return NULL;
    }
    vec_each (entry, entries) {
        const char *inner = path_join(arena, path, entry->name);
        const char *inner_name = path_join(arena, name, entry->name);
        const char *why = NULL;
        if (entry->is_directory)
            why = check_folder(tour, inner, inner_name, depth + 1);
        else if (!entry->is_link || !files_is_directory(walker->files, inner))
            why = check_found_file(tour, inner, inner_name);
        if (why)
            walker_note_gap(walker, inner_name, why);
    }
    return NULL;
}

// Returns why the input cannot be read, or NULL.
static const char *check_named(struct tour *tour, const char *name)
{
    struct walker *walker = &tour->walker;
    const char *path = files_import(walker->arena, walker->files, name);
    if (files_is_directory(walker->files, path))
        return check_folder(tour, path, name, 0);
    const struct image *image = store_image(walker->mender.store, walker->files, path);
    if (image->error)
        return files_error_text(image->error);
    if (is_archive_name(path) || bytes_start_with(image->content, "PK\3\4"))
        return check_archive(walker, path, name, true);
    if (pe_is_meant(image->content))
        return text_copy(walker->arena, walker_check_pe(walker, path, name, true));
    if (image->elf->defect && !bytes_start_with(image->content, "#!"))
        return text_copy(walker->arena, image->elf->defect);
    // The loader would search for a bare name.
    walker_check(walker,
                 (struct subject){.file = strchr(path, '/') || image->elf->role != ELF_LIBRARY
                                              ? path
                                              : path_join(walker->arena, ".", path),
                                  .name = name,
                                  .is_named = true});
    return NULL;
}

static const char *find_host(struct walker *walker, const char *word)
{
    struct arena *arena = walker->arena;
    walker->loaded_by =
        strpbrk(word, "/\\")
            ? files_import(arena, walker->files, word)
            : search_path_find(arena, walker->files,
                               environment_get(walker->request->environment, "PATH"), word);
    if (!walker->loaded_by)
        return "it is not on PATH";
    const struct image *image = store_image(walker->mender.store, walker->files, walker->loaded_by);
    if (pe_is_meant(image->content))
        return pe_file_read(arena, image->content)->defect;
    if (image->error || image->elf->defect)
        return image->error ? files_error_text(image->error) : image->elf->defect;
    return image->elf->interpreter ? NULL : "it is not a dynamically linked program";
}

void targets_survey(struct arena *arena, const struct targets_request *request,
                    struct survey *survey)
{
    struct tour tour = {{arena, request, survey, .mender.seconds_left = SEARCH_SECONDS}};
    walker_renew(&tour.walker);
    const char *bad_host = request->loaded_by ? find_host(&tour.walker, request->loaded_by) : NULL;
    if (bad_host)
        strings_addf(arena, &survey->unreadable, "--loaded-by %s: %s", request->loaded_by,
                     bad_host);
    vec_each (name, request->paths) {
        const char *why = bad_host ? NULL : check_named(&tour, *name);
        if (why)
            strings_addf(arena, &survey->unreadable, "cannot check %s: %s", *name, why);
    }
    if (tour.scripts)
        gaps_add(arena, &survey->gaps,
                 text_format(arena, "%zu script%s", tour.scripts, text_plural(tour.scripts)),
                 "in a folder, only ELF and PE files, jars and wheels are checked");
    if (!survey->files_checked && !survey->unreadable.count) {
        gaps_add(arena, &survey->gaps, strings_phrase(arena, request->paths, 3),
                 "there is no program or library to check");
        survey->is_unjudged = true;
    }
    arena_adopt(arena, tour.walker.mender.store->arena);
}
