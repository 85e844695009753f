#include "report/branches.h"

#include "base/map.h"

typedef VEC(const struct object *) needs;

// Stacks what `asker` needs, last first. Each list is taken once, so cycles end.
static void stack_needs(struct arena *arena, struct map *by_asker, const char *asker, size_t depth,
                        branches *stack)
{
    needs *list = map_get(by_asker, asker);
    if (!list)
        return;
    for (size_t i = list->count; i-- > 0;)
        vec_add(arena, stack, list->items[i], depth, i == 0, i + 1 == list->count);
    list->count = 0;
}

branches branches_of(struct arena *arena, objects list)
{
    struct map by_asker = {0};
    vec_each (object, list) {
        needs **own = (needs **)map_slot(arena, &by_asker, object->needed_by);
        if (!*own)
            *own = arena_alloc(arena, sizeof **own);
        vec_push(arena, *own, object);
    }
    branches result = {0}, stack = {0};
    vec_each (object, list) {
        stack_needs(arena, &by_asker, object->needed_by, 0, &stack);
        while (stack.count) {
            const struct branch branch = stack.items[--stack.count];
            vec_push(arena, &result, branch);
            if (branch.object->path)
                stack_needs(arena, &by_asker, branch.object->path,
                            branch.depth + (branch.depth < DEEPEST_BRANCH), &stack);
        }
    }
    return result;
}
