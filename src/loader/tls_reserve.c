#include "loader/tls_reserve.h"

#include "base/environment.h"
#include "formats/elf_symbols.h"
#include "loader/tunables.h"

static uint64_t reserve_of(const struct process *process)
{
    enum { PER_NAMESPACE = 288, USUAL_NAMESPACES = 4, USUAL_OPTIONAL = 512 };
    struct arena *arena = process->arena;
    const strings environment = process->request.environment;
    const uint64_t namespaces =
        tunable_number(arena, environment, "glibc.rtld.nns", USUAL_NAMESPACES) +
        text_words(arena, environment_get(environment, "LD_AUDIT"), ":").count;
    return namespaces * PER_NAMESPACE +
           tunable_number(arena, environment, "glibc.rtld.optional_static_tls", USUAL_OPTIONAL);
}

// The area is rounded up to the strictest alignment in it, which can leave that much more room.
static uint64_t slack_of(const struct process *process)
{
    uint64_t alignment = 64;
    vec_each (object, process->objects)
        if ((*object)->image && (*object)->image->elf->tls_alignment > alignment)
            alignment = (*object)->image->elf->tls_alignment;
    return alignment;
}

static bool needs_static_tls(const struct process *process, const struct elf_file *file)
{
    const char *variable = file->tls_size ? elf_static_tls_variable(file) : NULL;
    // An exported variable may be bound to another library's copy.
    if (variable && *variable)
        vec_each (object, process->objects)
            if ((*object)->image && (*object)->image->elf != file &&
                elf_exports((*object)->image->elf, variable))
                return false;
    return variable;
}

const struct loaded *tls_reserve_overflow(const struct process *process, size_t first_new,
                                          const char **detail)
{
    const struct loaded *largest = NULL;
    uint64_t needed = 0;
    for (size_t at = first_new; at < process->objects.count; at++) {
        const struct loaded *object = process->objects.items[at];
        if (!object->image || !needs_static_tls(process, object->image->elf))
            continue;
        needed += object->image->elf->tls_size;
        if (!largest || object->image->elf->tls_size > largest->image->elf->tls_size)
            largest = object;
    }
    const uint64_t reserve = largest ? reserve_of(process) : 0;
    if (!largest || needed <= reserve || needed - reserve < slack_of(process))
        return NULL;
    *detail =
        text_format(process->arena, "it needs %llu bytes of static TLS%s, and dlopen has %llu",
                    (unsigned long long)needed,
                    needed > largest->image->elf->tls_size ? " with those that load beside it" : "",
                    (unsigned long long)reserve);
    return largest;
}
