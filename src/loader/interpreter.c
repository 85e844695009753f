#include "loader/interpreter.h"

#include "system/cpu.h"
#include "system/host.h"

#include <elf.h>
#include <errno.h>

const char *interpreter_for_library(struct arena *arena, const struct load_request *request,
                                    const struct elf_file *file)
{
    const char *glibc = file->machine->glibc_interpreter;
    const char *musl = text_format(arena, "/lib/ld-musl-%s.so.1", file->machine->musl_name);
    vec_each (need, file->needs) {
        if (text_equal(need->name, "libc.so.6"))
            return glibc;
        if (text_equal(need->name, "libc.so") || text_starts(need->name, "libc.musl-"))
            return musl;
    }
    return store_image(request->store, request->files, glibc)->error &&
                   !store_image(request->store, request->files, musl)->error
               ? musl
               : glibc;
}

bool interpreter_could_run(struct arena *arena, const struct files *files,
                           const struct elf_file *file)
{
    struct elf_architecture architecture = file->architecture;
    uint16_t host = cpu_of_host()->machine;
    return !files_are_live(files) || architecture.machine == host ||
           (architecture.machine == EM_386 && host == EM_X86_64) ||
           host_emulates(arena, elf_architecture_name(arena, architecture));
}

static const char *why_unusable(const struct process *process, const struct image *image,
                                const char *path)
{
    if (image->error)
        return image->error == ENOENT ? "it does not exist" : files_error_text(image->error);
    if (image->elf->defect)
        return image->elf->defect;
    if (image->elf->machine != process->program->image->elf->machine)
        return text_format(process->arena, "it is for %s",
                           elf_architecture_name(process->arena, image->elf->architecture));
    return files_may_execute(process->request.files, path) ? NULL : "it is not executable";
}

static void leave_unjudged(struct process *process, const char *why)
{
    gaps_add(process->arena, &process->gaps,
             text_format(process->arena, "what %s loads", process->program->path), why);
    process->is_unjudged = true;
}

static void add_foreign(struct process *process)
{
    struct arena *arena = process->arena;
    struct elf_architecture host = {cpu_of_host()->machine, 64, false};
    vec_add(arena, &process->faults, FAULT_WRONG_ARCHITECTURE, .path = process->program->path,
            .detail = text_format(
                arena, "it is for %s, and this host is %s",
                elf_architecture_name(arena, process->program->image->elf->architecture),
                elf_architecture_name(arena, host)));
}

bool interpreter_find(struct process *process)
{
    struct arena *arena = process->arena;
    const struct elf_file *file = process->program->image->elf;
    const char *architecture = elf_architecture_name(arena, file->architecture);
    bool is_foreign = !interpreter_could_run(arena, process->request.files, file);
    if (is_foreign && process->request.must_run_here) {
        add_foreign(process);
        return false;
    }
    if (!file->machine) {
        leave_unjudged(process, text_format(arena, "%s is not modelled", architecture));
        return false;
    }
    const char *path = file->role == ELF_PROGRAM || file->interpreter
                           ? file->interpreter
                           : interpreter_for_library(arena, &process->request, file);
    if (!path || !file->is_dynamic)
        return false;
    if (process->request.interpreter)
        path = process->request.interpreter;

    struct image *image = store_image(process->request.store, process->request.files, path);
    const char *why = why_unusable(process, image, path);
    if (why && is_foreign && text_equal(path, file->machine->glibc_interpreter))
        add_foreign(process);
    else if (why)
        vec_add(arena, &process->faults, FAULT_INTERPRETER_MISSING, .name = path,
                .needed_by = process->program->path, .path = image->error ? NULL : path,
                .detail = why);
    if (why)
        return false;
    const struct runtime *runtime =
        runtime_of(process->request.store, process->request.files, image, path);
    if (runtime->libc == LIBC_UNKNOWN) {
        leave_unjudged(process,
                       text_format(arena, "%s is neither glibc's nor musl's loader", path));
        return false;
    }
    process->runtime = runtime;
    process->interpreter = ARENA_NEW(arena, struct loaded, .name = path, .path = path,
                                     .image = image, .route = ROUTE_INTERPRETER);
    return true;
}
