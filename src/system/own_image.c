#include "system/own_image.h"

#include "system/files.h"

#include <link.h>
#include <sys/auxv.h>

struct bytes own_image(struct arena *arena)
{
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR); // NOLINT(*-no-int-to-ptr)
    size_t size = 0;
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        if (segments[i].p_offset + segments[i].p_filesz > size)
            size = segments[i].p_offset + segments[i].p_filesz;
    struct bytes content;
    files_map(arena, files_live(arena), "/proc/self/exe", &content);
    return bytes_slice(content, 0, size);
}
