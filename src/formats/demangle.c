#include "formats/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

struct result {
    char text[2048];
    size_t length;
    jmp_buf too_long; // back references can make the output grow exponentially
};

static void append(const char *piece, size_t length, void *context)
{
    struct result *result = context;
    if (length > sizeof result->text - result->length)
        longjmp(result->too_long, 1);
    memcpy(result->text + result->length, piece, length);
    result->length += length;
}

const char *demangle(struct arena *arena, const char *name)
{
    struct result result = {.length = 0};
    if (setjmp(result.too_long))
        return name;
    if (!cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, append, &result))
        return name;
    return text_slice(arena, result.text, result.length);
}
