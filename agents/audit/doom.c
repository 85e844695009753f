#include "doom.h"

#include "bare.h"
#include "dynamic.h"

#include <fcntl.h>
#include <unistd.h>

static const char *file_name(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at == '/')
            path = at + 1;
    return path;
}

static bool is_same(const char *a, const char *b)
{
    const char *rest = after(a, b);
    return rest && !*rest;
}

bool doom_in_search(const char *path, const char *preloads)
{
    const char *name = after(path, "/usr/lib/");
    name = name ? name : after(path, "/usr/lib64/");
    if (!name || name != file_name(path))
        return false;
    // The loader goes on without a preload.
    for (const char *at = preloads; at && *at; at++)
        if (after(at, name))
            return false;
    return KERNEL(faccessat, AT_FDCWD, path, F_OK) < 0;
}

// Each list of versions is linked by offsets, of which the last is 0.
static const void *step(const void *from, ElfW(Word) offset)
{
    return offset ? (const char *)from + offset : 0;
}

static bool defines(const struct link_map *provider, ElfW(Word) hash)
{
    for (const ElfW(Verdef) *version = dynamic_table(provider, DT_VERDEF); version;
         version = step(version, version->vd_next))
        if (version->vd_hash == hash)
            return true;
    return false;
}

static bool disappoints(const struct link_map *provider, const struct link_map *user)
{
    if (!dynamic_value(provider, DT_VERDEF) || !dynamic_value(user, DT_VERNEED))
        return false;
    const char *names = dynamic_table(user, DT_STRTAB), *name = file_name(provider->l_name);
    for (const ElfW(Verneed) *need = dynamic_table(user, DT_VERNEED); need;
         need = step(need, need->vn_next)) {
        if (!names || !is_same(names + need->vn_file, name))
            continue;
        for (const ElfW(Vernaux) *version = step(need, need->vn_aux); version;
             version = step(version, version->vna_next))
            if (!(version->vna_flags & VER_FLG_WEAK) && !defines(provider, version->vna_hash))
                return true;
    }
    return false;
}

bool doom_in_versions(const struct link_map *object)
{
    for (const struct link_map *earlier = object->l_prev; earlier; earlier = earlier->l_prev)
        if (disappoints(object, earlier) || disappoints(earlier, object))
            return true;
    return false;
}
