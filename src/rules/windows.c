// The advice for loading faults on Windows, where the cure is PATH or a vendor's installer.
#include "base/dll_names.h"
#include "base/path.h"
#include "rules/cause.h"

static const char *advise_package(struct arena *arena, const struct cause *cause)
{
    strings packages = {0};
    vec_each (fault, cause->faults) {
        const char *package = (*fault)->name ? dll_package(arena, (*fault)->name) : NULL;
        if (package)
            strings_add_new(arena, &packages, package);
    }
    return packages.count
               ? text_format(arena, "install %s, for %s", strings_phrase(arena, packages, 3),
                             cause->sighting->loading->windows_machine)
               : NULL;
}

static const char *advise_on_missing(struct arena *arena, const struct cause *cause)
{
    const struct fault *fault = cause->faults.items[0];
    const struct copy *near = fault_good_copy(fault, COPY_OTHER_VERSION);
    const char *release = near ? dll_cuda_release(arena, path_name(near->path)) : NULL;
    const char *package = advise_package(arena, cause);
    if (package && release)
        return text_format(arena, "%s; or use a build of %s for the CUDA %s that you have", package,
                           path_name(fault->needed_by), release);
    return package ? package
                   : text_format(arena, "install the product that has %s, for %s",
                                 strings_phrase(arena, cause_names(arena, cause), 4),
                                 cause->sighting->loading->windows_machine);
}

static const char *advise_without_remedy(struct arena *arena, const struct cause *cause)
{
    const struct fault *fault = cause->faults.items[0];
    const char *package = advise_package(arena, cause);
    switch (fault->kind) {
    case FAULT_PROGRAM_MISSING:
        return "correct the name, or add its folder to PATH";
    case FAULT_PROGRAM_INVALID:
        return "name a Windows program";
    case FAULT_LIBRARY_MISSING:
        return fault->weight == WEIGHT_REMARK ? NULL : advise_on_missing(arena, cause);
    case FAULT_WRONG_ARCHITECTURE:
        return package
                   ? package
                   : text_format(arena, "use a build of %s that suits what loads it", fault->name);
    case FAULT_SYMBOL_UNDEFINED:
        return package ? text_format(arena, "%s, in its newest release", package)
                       : text_format(arena, "use the release of %s that %s was built against",
                                     fault->name, path_name(fault->needed_by));
    case FAULT_STRAY_COPY:
        return text_format(arena, "remove %s, and have the toolkit's bin folder on PATH instead",
                           fault->path);
    case FAULT_SEVERAL_TOOLKITS:
        return "keep only the toolkit that you mean on PATH";
    case FAULT_DRIVER_MISSING:
        return fault->weight == WEIGHT_REMARK ? NULL : package;
    default:
        return cause_usual_advice(arena, cause);
    }
}

void windows_advise(struct arena *arena, const struct cause *cause, fixes *list)
{
    const struct remedy *remedy = cause->remedy;
    const char *text = remedy ? NULL : advise_without_remedy(arena, cause);
    if (remedy && remedy->other_shell)
        vec_push(arena, list, *remedy->other_shell);
    if (remedy && remedy->edits.count && vec_last(remedy->edits).kind == EDIT_PREPEND)
        text = "to make that last, add the folder to Path under Environment Variables; do not copy "
               "DLLs into System32 or the project, where the next upgrade would leave them stale";
    if (text)
        vec_add(arena, list, text, .confidence = CONFIDENCE_SUGGESTED);
}
