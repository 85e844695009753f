#include "system/kernel_files.h"

#include <stdio.h>
#include <stdlib.h>

struct bytes kernel_file_read(struct arena *arena, const char *path)
{
    enum { MOST_BYTES = 256 << 10 };
    text_buffer content = {0};
    char chunk[4096];
    FILE *file = fopen(path, "re");
    for (size_t size = sizeof chunk; file && size == sizeof chunk && content.count < MOST_BYTES;) {
        size = fread(chunk, 1, sizeof chunk, file);
        text_put(arena, &content, chunk, size);
    }
    if (file)
        fclose(file);
    return (struct bytes){(const unsigned char *)text_finish(content), content.count};
}

const char *kernel_file_line(struct arena *arena, const char *path)
{
    const char *text = (const char *)kernel_file_read(arena, path).data;
    return text_slice(arena, text, strcspn(text, "\n"));
}

double kernel_file_value(struct arena *arena, const char *path, const char *key)
{
    strings lines = text_lines(arena, kernel_file_read(arena, path));
    vec_each (line, lines)
        if (text_starts(*line, key))
            return strtod(*line + strlen(key), NULL);
    return 0;
}
