#include "system/mapping.h"

#include <errno.h>
#include <sys/mman.h>

static void unmap(void *mapping)
{
    const struct bytes *content = mapping;
    munmap((void *)content->data, content->size);
}

int mapping_create(struct arena *arena, int file, uint64_t size, struct bytes *content)
{
    *content = (struct bytes){0};
    if (!size)
        return 0;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        return errno;
    *content = (struct bytes){data, size};
    arena_defer(arena, unmap, arena_copy(arena, content, sizeof *content));
    return 0;
}

void mapping_release(struct bytes content)
{
    if (content.size)
        madvise((void *)content.data, content.size, MADV_DONTNEED);
}
