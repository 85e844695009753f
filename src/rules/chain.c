// The path through a target's libraries to the edges that one cause breaks.
#include "rules/cause.h"

enum { MOST_EDGES = 20 };

// NULL for a fault that is not about one file's need of another.
static const char *problem_of(struct arena *arena, const struct cause *cause,
                              const struct fault *fault)
{
    switch (fault->kind) {
    case FAULT_INTERPRETER_MISSING:
    case FAULT_LIBRARY_MISSING:
    case FAULT_DRIVER_MISSING:
        return "not found";
    case FAULT_WRONG_ARCHITECTURE:
        return "for another architecture";
    case FAULT_LIBRARY_INVALID:
        return "cannot be loaded";
    case FAULT_VERSION_MISSING:
        return text_format(arena, "lacks %s", strings_phrase(arena, fault->versions, 2));
    case FAULT_SYMBOL_UNDEFINED:
        return fault->name ? "lacks symbols" : "undefined";
    case FAULT_DRIVER_STUB:
        return "a stub";
    case FAULT_DRIVER_TOO_OLD:
        return "too old";
    default:
        return cause->code == CODE_LIBRARY_SHADOWED ? "the wrong copy" : NULL;
    }
}

static const char *name_of(struct arena *arena, const struct fault *fault)
{
    if (fault->name || !fault->symbols.count)
        return fault->name;
    const char *first = fault->symbols.items[0].spelled;
    return fault->symbols.count == 1
               ? first
               : text_format(arena, "%s and %zu more", first, fault->symbols.count - 1);
}

static void keep_ancestors(objects all, bool *is_kept, const char *path)
{
    // An object is loaded after the one that asks for it.
    for (size_t i = all.count; i-- > 0;) {
        if (text_equal(all.items[i].path, path)) {
            is_kept[i] = true;
            path = all.items[i].needed_by;
        }
    }
}

struct chain *cause_chain(struct arena *arena, const struct cause *cause)
{
    const struct loading *loading = cause->sighting->loading;
    struct chain chain = {loading->target, cause->sighting->host};
    bool *is_kept = arena_alloc(arena, loading->objects.count + 1);
    objects ends = {0};
    struct map seen = {0};
    vec_each (item, cause->faults) {
        const struct fault *fault = *item;
        const char *problem = problem_of(arena, cause, fault), *name = name_of(arena, fault);
        if (!problem || !name || !fault->needed_by || fault->weight == WEIGHT_REMARK ||
            ends.count == MOST_EDGES ||
            !map_mark(arena, &seen, text_format(arena, "%s\n%s", fault->needed_by, name)))
            continue;
        vec_add(arena, &chain.broken, name, fault->needed_by, problem);
        vec_add(arena, &ends, name, fault->path, fault->needed_by,
                fault->path ? fault->found_by : NULL);
        keep_ancestors(loading->objects, is_kept, fault->needed_by);
    }
    vec_each (object, loading->objects)
        if (is_kept[object - loading->objects.items] &&
            !map_get(&seen, text_format(arena, "%s\n%s", object->needed_by, object->name)))
            vec_add(arena, &chain.objects, object->name, object->path, object->needed_by,
                    object->found_by);
    vec_append(arena, &chain.objects, ends);
    return ends.count ? arena_copy(arena, &chain, sizeof chain) : NULL;
}
