#include "system/helpers.h"

#include "base/environment.h"
#include "base/path.h"
#include "system/files.h"
#include "system/host.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

// Separators, and what begins a token such as $LIB.
#define LOADER_SPECIALS " :$"

const char *helper_path(struct arena *arena, const char *name)
{
    const char *own = host_own_path(arena);
    if (own && text_starts(own, "/proc/"))
        return text_equal(name, HELPER_PROBE)
                   ? environment_get(host_environment(), HELPER_SENT_PROBE_VARIABLE)
                   : NULL;
    // Meson builds each where its source is. Installed, they share the last folder.
    strings folders = STRINGS("agents/gpu", "agents/gpu/tracer", "agents/mpi", "agents/audit",
                              JOBDOCTOR_HELPER_FOLDER);
    const char *path = NULL;
    for (size_t i = 0; own && !path && i < folders.count; i++)
        path = files_real_path(
            arena, files_live(arena),
            text_format(arena, "%s/%s/%s", path_directory(arena, own), folders.items[i], name));
    return path;
}

// Whoever can replace the link chooses the code that the job loads.
static bool make_own_folder(const char *path)
{
    struct stat details;
    mkdir(path, S_IRWXU);
    return !stat(path, &details) && details.st_uid == geteuid() && !(details.st_mode & S_IWOTH);
}

static const char *link_in(struct arena *arena, const char *cache, const char *folder)
{
    if (!cache || *cache != '/' || strpbrk(cache, LOADER_SPECIALS))
        return NULL;
    const char *own = path_join(arena, cache, "jobdoctor");
    if (!make_own_folder(cache) || !make_own_folder(own))
        return NULL;
    const char *link = text_format(arena, "%s/%08lx", own,
                                   crc32_z(0, (const unsigned char *)folder, strlen(folder)));
    // Another rank, or an earlier run, may have made it.
    return !symlink(folder, link) ||
                   text_equal(files_real_path(arena, files_live(arena), link), folder)
               ? link
               : NULL;
}

const char *helper_path_for_loader(struct arena *arena, const char *path)
{
    if (!strpbrk(path, LOADER_SPECIALS))
        return path;
    const strings environment = host_environment();
    const char *home = environment_get(environment, "HOME");
    strings caches = STRINGS(environment_get(environment, "XDG_CACHE_HOME"),
                             home ? path_join(arena, home, ".cache") : NULL,
                             environment_get(environment, "XDG_RUNTIME_DIR"));
    vec_each (cache, caches) {
        const char *link = link_in(arena, *cache, path_directory(arena, path));
        if (link)
            return path_join(arena, link, path_name(path));
    }
    return NULL;
}
