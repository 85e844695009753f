// The search rules of musl's loader.
#include "loader/search.h"

#include <errno.h>

static strings library_path(struct process *process, const char *value)
{
    return text_words(process->arena, value, ":\n");
}

// Only $ORIGIN is known; any other '$' voids the whole list.
static strings run_path(struct process *process, const struct loaded *object)
{
    const struct elf_file *file = object->image->elf;
    const char *list = file->runpath ? file->runpath : file->rpath;
    if (list && strchr(list, '$')) {
        list = text_replace(process->arena, list, "${ORIGIN}", "$ORIGIN");
        if (strchr(text_replace(process->arena, list, "$ORIGIN", ""), '$') ||
            (process->is_secure && object == process->program))
            return (strings){0};
        list = text_replace(process->arena, list, "$ORIGIN", object->origin);
    }
    return library_path(process, list);
}

// libc, libm and the rest are all the loader's own file.
static const char *expand_name(struct process *process, const struct loaded *asker,
                               const char *name)
{
    (void)asker;
    const char *stem = text_after(name, "lib");
    bool is_built_in = stem && strchr(stem, '.') &&
                       text_among(text_slice(process->arena, stem, strcspn(stem, ".")),
                                  "c pthread rt m dl util xnet");
    if (is_built_in)
        *map_slot(process->arena, &process->known_names, name) = process->interpreter;
    return name;
}

static search_steps steps(struct process *process, const struct loaded *asker)
{
    search_steps list = {0};
    vec_add(process->arena, &list, ROUTE_LIBRARY_PATH, NULL, process->library_path);
    for (const struct loaded *at = asker; at; at = search_ancestor(process, at)) {
        vec_add(process->arena, &list, at->image->elf->runpath ? ROUTE_RUNPATH : ROUTE_RPATH, at,
                at->run_path);
        if (at->route == ROUTE_PRELOAD)
            break;
    }
    vec_add(process->arena, &list, ROUTE_DEFAULT, NULL, process->runtime->default_path);
    return list;
}

static candidates candidates_in(struct process *process, const struct search_step *step,
                                const struct loaded *asker, const char *name)
{
    (void)asker;
    candidates list = {0};
    vec_each (folder, step->folders)
        vec_add(process->arena, &list, text_format(process->arena, "%s/%s", *folder, name), true);
    return list;
}

// The first file that opens is used, whatever it is.
static enum verdict judge(const struct process *process, const struct image *image,
                          const char **why)
{
    if (image->error == ENOENT || image->error == ENOTDIR || image->error == EACCES ||
        image->error == ENAMETOOLONG)
        return VERDICT_ABSENT;
    const struct elf_file *file = image->elf;
    if (image->error || file->defect) {
        *why = image->error ? files_error_text(image->error) : file->defect;
        return VERDICT_FATAL;
    }
    if (file->machine != process->runtime->machine) {
        *why = search_describe_foreign(process, file);
        return VERDICT_FATAL_FOREIGN;
    }
    *why = "it has no dynamic section";
    return file->is_dynamic ? VERDICT_TAKE : VERDICT_FATAL;
}

static void explain_miss(struct process *process, const struct loaded *asker, struct fault *fault)
{
    (void)asker;
    const char *file = process->runtime->default_path_file;
    strings_addf(process->arena, &fault->remarks,
                 "musl reads no ld.so.cache; its default path%s%s is %s", file ? ", from " : "",
                 file ? text_format(process->arena, "%s,", file) : "",
                 strings_join(process->arena, process->runtime->default_path, ":"));
}

const struct search_rules musl_rules = {library_path,  run_path, expand_name, steps,
                                        candidates_in, judge,    explain_miss};
