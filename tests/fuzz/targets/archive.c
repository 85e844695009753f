// A ZIP archive: its directory, each member, and the archives among them.
#include "fuzz.h"

#include "system/archives.h"

#include <assert.h>

static void read_archive(struct arena *arena, struct bytes content, int depth)
{
    struct zip *zip;
    int error = zip_open(arena, content, false, &zip);
    assert(!error || zip_error_text(error));
    if (error)
        return;
    zip_members members = zip_below(zip, "");
    directory_entries top = {0};
    inner_list(arena, &(struct inner_path){zip, .below = members}, &top);
    vec_each (member, members) {
        assert(zip_find(zip, member->name));
        assert(member->name[0] != '/' && !text_starts(member->name, "../"));
        if (zip_unpack(arena, zip, member, &content))
            continue;
        assert(content.size == member->size);
        touch_bytes(content);
        if (depth > 1 && text_ends(member->name, ".jar"))
            read_archive(arena, content, depth - 1);
    }
}

void fuzz(struct arena *arena, struct bytes input)
{
    read_archive(arena, input, 2);
}
