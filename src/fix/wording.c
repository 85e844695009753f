#include "fix/wording.h"

#include "base/path.h"
#include "base/shell.h"

static const char *describe(struct arena *arena, struct edit edit)
{
    switch (edit.kind) {
    case EDIT_FORWARD:
        return text_format(arena, "forward %s to the ranks", edit.name);
    case EDIT_PREPEND:
        return text_format(arena, "add %s to %s", edit.value, edit.name);
    case EDIT_DROP:
        return text_format(arena, "take %s out of %s%s%s", edit.value, edit.name,
                           edit.uncovers ? ", to uncover " : "",
                           edit.uncovers ? edit.uncovers : "");
    case EDIT_SET:
        return text_format(arena, "set %s=%s", edit.name, edit.value);
    case EDIT_OPTION:
        return text_format(arena, "give it %s%s", edit.name, edit.value);
    case EDIT_REMOVE:
        return text_format(arena, "remove %s", edit.name);
    case EDIT_PROGRAM:
        return text_format(arena, "call it %s", edit.value);
    case EDIT_RUN_WITH:
        return text_format(arena, "start it with %s", edit.name);
    case EDIT_EXECUTABLE:
        return text_format(arena, "make %s executable", edit.name);
    case EDIT_UNIX_LINES:
        return text_format(arena, "give %s Unix line ends", edit.name);
    case EDIT_DLL_DIRECTORY:
        return text_format(
            arena, "call %s(\"%s\") before the import", edit.name,
            text_replace(arena, text_replace(arena, edit.value, "\\", "\\\\"), "\"", "\\\""));
    case EDIT_LINK:
        return text_format(arena, "link %s to %s", edit.name, path_name(edit.value));
    }
    return "";
}

const char *wording_of_edits(struct arena *arena, edits list)
{
    strings parts = {0};
    vec_each (edit, list)
        if (edit->kind != EDIT_PROGRAM || !text_equal(edit->name, edit->value))
            strings_add_new(arena, &parts, describe(arena, *edit));
    return strings_phrase(arena, parts, parts.count);
}

const char *wording_of_obstacle(struct arena *arena, const struct fault *fault)
{
    if (fault->kind == FAULT_DRIVER_MISSING)
        return "with it, the NVIDIA driver is missing";
    if (fault_is_of_cuda(fault))
        return text_format(arena, "with it, CUDA does not work: %s",
                           fault->detail          ? fault->detail
                           : fault->remarks.count ? vec_last(fault->remarks)
                                                  : "");
    if (fault->kind == FAULT_LIBRARY_MISSING)
        return text_format(arena, "it needs %s, which was not found", fault->name);
    if (fault->versions.count)
        return text_format(arena, "with it, version %s is missing", fault->versions.items[0]);
    if (fault->symbols.count)
        return text_format(arena, "with it, %s is undefined", fault->symbols.items[0].spelled);
    return text_format(arena, "with it, %s cannot be loaded",
                       fault->path ? fault->path : fault->name);
}

static const char *file_operand(struct arena *arena, const char *path)
{
    return shell_quote(arena, path[0] == '-' ? path_join(arena, ".", path) : path);
}

const char *wording_of_file_change(struct arena *arena, struct edit edit)
{
    const char *path = file_operand(arena, edit.name);
    switch (edit.kind) {
    case EDIT_EXECUTABLE:
        return text_format(arena, "chmod +x %s", path);
    case EDIT_UNIX_LINES:
        return text_format(arena, "sed -i --follow-symlinks 's/\\r$//' %s", path);
    case EDIT_REMOVE:
        return text_format(arena, "rm -f %s", path);
    case EDIT_LINK:
        return text_format(arena, "ln -sfn %s %s", file_operand(arena, path_name(edit.value)),
                           path);
    default:
        return NULL;
    }
}
