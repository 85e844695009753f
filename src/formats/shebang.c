#include "formats/shebang.h"

strings shebang_read(struct arena *arena, struct bytes content)
{
    enum { KERNEL_BUFFER = 255 };
    strings words = {0};
    if (!bytes_start_with(content, "#!"))
        return words;
    char *line = text_slice(arena, (const char *)content.data,
                            content.size < KERNEL_BUFFER ? content.size : KERNEL_BUFFER);
    // A carriage return is part of the last word, as it is for the kernel.
    size_t end = strcspn(line, "\n");
    while (strchr(" \t", line[end - 1]))
        end--;
    line[end] = 0;
    line += 2 + strspn(line + 2, " \t");
    size_t length = strcspn(line, " \t");
    if (length)
        vec_push(arena, &words, text_slice(arena, line, length));
    if (line[length])
        vec_push(arena, &words, line + length + strspn(line + length, " \t"));
    return words;
}
