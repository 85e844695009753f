#include "facts/load_history.h"

#include "base/path.h"

bool attempt_may_have_failed(const struct load_attempt *attempt)
{
    return !attempt->path || attempt->is_undone;
}

const char *library_stem(struct arena *arena, const char *path)
{
    const char *name = path_name(path), *end = strstr(name, ".so");
    return end ? text_slice(arena, name, (size_t)(end - name)) : name;
}
