#include "system/input.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#ifdef _WIN32
#include "system/windows/wide.h"

static int open_for_reading(struct arena *arena, const char *path)
{
    if (!text_equal(path, "-"))
        return _wopen(wide_from_text(arena, path, strlen(path)), _O_RDONLY | _O_BINARY);
    _setmode(STDIN_FILENO, _O_BINARY);
    return dup(STDIN_FILENO);
}
#else
static int open_for_reading(struct arena *arena, const char *path)
{
    (void)arena;
    return text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
}
#endif

static void close_file(void *file)
{
    close(*(int *)file);
}

int input_open(struct arena *arena, const char *path, int *file)
{
    *file = open_for_reading(arena, path);
    if (*file < 0)
        return errno;
    arena_defer(arena, close_file, ARENA_NEW(arena, int, *file));
    return 0;
}

int input_read(int file, void *bytes, size_t *size)
{
    const ssize_t count = read(file, bytes, (unsigned)*size);
    *size = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}
