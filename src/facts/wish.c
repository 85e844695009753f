#include "facts/wish.h"

void wish_add_edit(struct arena *arena, struct wish *wish, int64_t segment, struct edit edit)
{
    vec_each (other, wish->edits)
        if (other->segment == segment && other->edit.kind == edit.kind &&
            text_equal(other->edit.name, edit.name) && text_equal(other->edit.value, edit.value))
            return;
    vec_insert(arena, &wish->edits, edit.kind == EDIT_FORWARD ? 0 : wish->edits.count,
               ((struct segment_edit){segment, edit}));
}
