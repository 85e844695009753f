#include "fix/proposals.h"

#include "base/environment.h"
#include "base/path.h"
#include "fix/cures.h"
#include "formats/shebang.h"
#include "system/search_path.h"

static struct proposal *propose(struct treatment *treatment, proposals *list, struct copy *copy,
                                struct edit edit)
{
    struct proposal *proposal = vec_add(treatment->arena, list, .copy = copy);
    vec_push(treatment->arena, &proposal->edits, edit);
    return proposal;
}

proposals propose_forwarding(struct treatment *treatment, const struct loading *facts,
                             const struct fault *fault)
{
    proposals list = {0};
    const char *name = fault->kind == FAULT_PROGRAM_MISSING ? "PATH" : "LD_LIBRARY_PATH";
    const char *value = environment_get(treatment->mender->launch_variables, name);
    if (value && *value && !text_equal(value, environment_get(facts->variables, name)))
        propose(treatment, &list, NULL, (struct edit){EDIT_FORWARD, name, value});
    return list;
}

static void propose_program(struct treatment *treatment, const struct fault *fault, proposals *list)
{
    struct arena *arena = treatment->arena;
    const char *word = fault->name, *trimmed = text_trim(arena, word);
    if (!text_equal(trimmed, word))
        propose(treatment, list, NULL, (struct edit){EDIT_PROGRAM, word, trimmed});
    else if (!strchr(word, '/'))
        propose(treatment, list, NULL,
                (struct edit){EDIT_PROGRAM, word, path_join(arena, ".", word)});
}

static void propose_interpreter(struct treatment *treatment, const struct loading *facts,
                                const struct fault *fault, proposals *list)
{
    struct arena *arena = treatment->arena;
    const struct mender *mender = treatment->mender;
    const struct image *image = store_image(mender->store, mender->files, fault->needed_by);
    strings line = shebang_read(arena, image->content);
    if (line.count && strchr(vec_last(line), '\r')) {
        propose(treatment, list, NULL, (struct edit){EDIT_UNIX_LINES, fault->needed_by, ""});
        return;
    }
    const char *other = NULL;
    if (line.count)
        other = search_path_find(arena, mender->files, environment_get(facts->variables, "PATH"),
                                 path_name(fault->name));
    else if (image->elf && image->elf->machine && !strstr(fault->name, "musl"))
        other = image->elf->machine->glibc_interpreter;
    if (!other || text_equal(other, fault->name))
        return;
    struct proposal *proposal = propose(
        treatment, list, NULL, (struct edit){EDIT_PROGRAM, facts->target, fault->needed_by});
    vec_add(arena, &proposal->edits, EDIT_RUN_WITH, other, line.count > 1 ? line.items[1] : "");
}

static bool fits_in_list(const char *path, const char *separators)
{
    return !strpbrk(path, separators) && !strchr(path, '$');
}

static void propose_path(struct treatment *treatment, const struct fault *fault, struct copy *copy,
                         proposals *list)
{
    struct arena *arena = treatment->arena;
    const char *path = files_absolute(arena, treatment->mender->files, copy->path);
    const char *folder = path_directory(arena, path);
    if (copy->relation == COPY_HIDDEN && fault->path &&
        text_equal(fault->found_by, "LD_LIBRARY_PATH"))
        propose(treatment, list, copy,
                (struct edit){EDIT_DROP, "LD_LIBRARY_PATH", path_directory(arena, fault->path),
                              copy->path});
    if (!text_equal(path_name(path), fault->name) || !fits_in_list(folder, ":;"))
        return;
    if (!fault->search_option) {
        propose(treatment, list, copy, (struct edit){EDIT_PREPEND, "LD_LIBRARY_PATH", folder});
        return;
    }
    const char *listed = strchr(fault->search_option, '=') + 1;
    const char *option =
        text_slice(arena, fault->search_option, (size_t)(listed - fault->search_option));
    propose(treatment, list, copy,
            (struct edit){EDIT_OPTION, option,
                          text_format(arena, "%s%s%s", folder, *listed ? ":" : "", listed)});
}

static void propose_link(struct treatment *treatment, const struct fault *fault, struct copy *copy,
                         proposals *list)
{
    struct arena *arena = treatment->arena;
    const char *path = files_absolute(arena, treatment->mender->files, copy->path);
    const char *folder = path_directory(arena, path), *link = path_join(arena, folder, fault->name);
    struct file_info info;
    if (strchr(fault->name, '/') || !files_stat(treatment->mender->files, link, &info) ||
        !files_may_write(treatment->mender->files, folder))
        return;
    propose(treatment, list, copy, (struct edit){EDIT_LINK, link, path});
    struct proposal *both = propose(treatment, list, copy, (struct edit){EDIT_LINK, link, path});
    vec_add(arena, &both->edits, EDIT_PREPEND, "LD_LIBRARY_PATH", folder);
}

static bool is_usable(const struct copy *copy)
{
    return !copy->misfit && copy->relation != COPY_OTHER_VERSION;
}

static void propose_library(struct treatment *treatment, struct fault *fault, proposals *list)
{
    vec_each (copy, fault->copies)
        if (is_usable(copy) && fault->name)
            propose_path(treatment, fault, copy, list);
    vec_each (copy, fault->copies)
        if (is_usable(copy) && fault->name)
            propose_link(treatment, fault, copy, list);
    // A preload wins even against an RPATH, but every child process inherits it.
    vec_each (copy, fault->copies) {
        const char *path = files_absolute(treatment->arena, treatment->mender->files, copy->path);
        if (is_usable(copy) && !fault->is_opened && fits_in_list(path, ": \t\n"))
            propose(treatment, list, copy, (struct edit){EDIT_PREPEND, "LD_PRELOAD", path});
    }
    // With no good copy in sight, the bad one may simply be in the way of a default.
    if (fault->path && text_equal(fault->found_by, "LD_LIBRARY_PATH"))
        propose(treatment, list, NULL,
                (struct edit){EDIT_DROP, "LD_LIBRARY_PATH",
                              path_directory(treatment->arena, fault->path)});
}

// Under a scheduler the variable says which cards the job was given, and must not be overridden.
static void propose_device(struct treatment *treatment, const struct loading *facts,
                           proposals *list)
{
    const strings environment = treatment->mender->environment;
    if (environment_get(facts->variables, "CUDA_VISIBLE_DEVICES") &&
        !environment_get(environment, "SLURM_JOB_ID") &&
        !environment_get(environment, "PBS_JOBID") && !environment_get(environment, "LSB_JOBID"))
        propose(treatment, list, NULL, (struct edit){EDIT_SET, "CUDA_VISIBLE_DEVICES", "0"});
}

proposals propose_changes(struct treatment *treatment, const struct loading *facts,
                          struct fault *fault)
{
    proposals list = {0};
    if (fault->kind == FAULT_PROGRAM_MISSING)
        propose_program(treatment, fault, &list);
    else if (fault->kind == FAULT_PROGRAM_FORBIDDEN)
        propose(treatment, &list, NULL, (struct edit){EDIT_EXECUTABLE, fault->path, ""});
    else if (fault->kind == FAULT_INTERPRETER_MISSING)
        propose_interpreter(treatment, facts, fault, &list);
    else if (fault->kind == FAULT_STALE_COPY)
        propose(treatment, &list, NULL, (struct edit){EDIT_REMOVE, fault->path, ""});
    else if (fault->kind == FAULT_NO_DEVICE)
        propose_device(treatment, facts, &list);
    else if (fault->needed_by)
        propose_library(treatment, fault, &list);
    return list;
}

static bool same_file(const struct treatment *treatment, const char *a, const char *b)
{
    const struct mender *mender = treatment->mender;
    return store_image(mender->store, mender->files, a) ==
           store_image(mender->store, mender->files, b);
}

const struct cures elf_cures = {copies_find, propose_changes, same_file, propose_forwarding,
                                copy_is_unsafe};
