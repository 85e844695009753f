#include "loader/exec.h"

#include "formats/shebang.h"

#include <errno.h>

static const char *why_forbidden(const struct files *files, const struct image *image,
                                 const char *path)
{
    if (image->info.type != FILE_REGULAR)
        return files_error_text(image->error);
    if (files_may_execute(files, path))
        return NULL;
    if (image->error == EACCES && !image->info.id.inode)
        return "a folder on its path may not be entered";
    return files_mounted_noexec(files, path) ? "its file system is mounted noexec"
                                             : "it lacks execute permission";
}

static bool looks_like_text(struct bytes content)
{
    enum { SAMPLE = 80 };
    return !content.size || !memchr(content.data, 0, content.size < SAMPLE ? content.size : SAMPLE);
}

struct exec_result exec_start(struct arena *arena, struct load_request request, const char *path,
                              struct exec_manner manner, struct loading *facts)
{
    struct exec_result result = {0};
    const struct image *image = store_image(request.store, request.files, path);
    struct fault fault = {FAULT_PROGRAM_INVALID, .name = path, .path = path};
    if (image->error && image->error != EACCES && image->info.type == FILE_REGULAR) {
        fault = (struct fault){FAULT_PROGRAM_MISSING, path,
                               .detail = image->error == ENOENT ? "it does not exist"
                                                                : files_error_text(image->error)};
    } else if ((manner.needs_permission || image->error) &&
               (fault.detail = why_forbidden(request.files, image, path))) {
        fault.kind = FAULT_PROGRAM_FORBIDDEN;
    } else if (image->error) {
        gaps_add(arena, &facts->gaps, path, "it may be executed, but not read");
        facts->is_unjudged = true;
    } else if (image->elf->role == ELF_NOT_ELF) {
        result.interpreter = shebang_read(arena, image->content);
        if (!looks_like_text(image->content) && !result.interpreter.count)
            fault.detail = image->elf->defect;
        else if (!result.interpreter.count && manner.has_shell_fallback)
            vec_push(arena, &result.interpreter, "/bin/sh");
        else if (!result.interpreter.count)
            fault.detail = "it is text with no #! line";
    } else if (image->elf->defect) {
        fault.detail = image->elf->defect;
    } else if (image->elf->role == ELF_LIBRARY && image->elf->machine && !image->elf->interpreter &&
               image->elf->needs.count) {
        fault.detail = "it is a shared library, not a program";
    } else {
        result.process = process_start(arena, request, path);
    }
    if (fault.detail)
        vec_push(arena, &facts->faults, fault);
    return result;
}
