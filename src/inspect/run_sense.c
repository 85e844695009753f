#include "inspect/run_sense.h"

#include "base/environment.h"
#include "base/path.h"
#include "system/files.h"
#include "system/host.h"

void rank_start_prepend(struct arena *arena, struct rank_start *start, const char *variable,
                        const char *library)
{
    const char *own = environment_get(start->environment, variable);
    start->command =
        command_with_variable(arena, start->command, variable,
                              own && *own ? text_format(arena, "%s:%s", library, own) : library);
}

const char *rank_start_find_library(struct arena *arena, const char *folder, const char *name,
                                    const char **path)
{
    const char *own = host_own_path(arena), *home = path_directory(arena, own ? own : ".");
    strings folders = STRINGS(folder, "../lib/jobdoctor");
    vec_each (place, folders) {
        *path = files_real_path(arena, files_live(arena),
                                text_format(arena, "%s/%s/%s", home, *place, name));
        if (*path)
            return strpbrk(*path, " :") ? "the loader cannot be given jobdoctor's folder, which "
                                          "has a space or a colon"
                                        : NULL;
    }
    return text_format(arena, "%s is not installed beside jobdoctor", name);
}
