#include "fuzz.h"

static volatile size_t sink;

void touch_text(const char *text)
{
    sink += text ? strlen(text) : 0;
}

void touch_bytes(struct bytes bytes)
{
    sink += bytes.size ? bytes.data[0] + bytes.data[bytes.size - 1] : 0;
}

void touch_strings(strings list)
{
    vec_each (item, list)
        sink += strlen(*item);
}

struct bytes take_part(struct arena *arena, struct bytes *input)
{
    size_t size = input->size - bytes_find(*input, "\f").size;
    struct bytes part = {arena_copy(arena, input->data, size), size};
    *input = bytes_from(*input, size + 1);
    return part;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    // An empty file is never mapped.
    fuzz(arena, (struct bytes){size ? data : NULL, size});
    arena_destroy(arena);
    return 0;
}
