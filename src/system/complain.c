// The part of output.h that is the same on every system.
#include "system/output.h"

void output_complain(const char *format, ...)
{
    struct arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_printable(arena, text_vformat(arena, format, arguments));
    va_end(arguments);
    const char *line = text_format(arena, "jobdoctor: %s\n", message);
    output_write(STREAM_ERROR, line, strlen(line));
    arena_destroy(arena);
}
