#include "inspect/run_sense.h"

#include "base/environment.h"
#include "system/helpers.h"

void rank_start_prepend(struct arena *arena, struct rank_start *start, const char *variable,
                        const char *library)
{
    const char *own = environment_get(start->environment, variable);
    start->command =
        command_with_variable(arena, start->command, variable,
                              own && *own ? text_format(arena, "%s:%s", library, own) : library);
}

const char *rank_start_find_library(struct arena *arena, const char *name, const char **path)
{
    const char *installed = helper_path(arena, name);
    if (!installed)
        return text_format(arena, "%s is not installed beside jobdoctor", name);
    *path = helper_path_for_loader(arena, installed);
    return *path ? NULL
                 : "the loader cannot be given jobdoctor's folder, which has a space, a colon or a "
                   "dollar sign, and ~/.cache cannot hold a link to it";
}
