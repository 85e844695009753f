#include "system/windows/wide.h"

#include <errno.h>

wchar_t *wide_from_text(struct arena *arena, const char *text, size_t size)
{
    wchar_t *wide = arena_alloc(arena, (size + 1) * sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, (int)size, wide, (int)size);
    return wide;
}

char *wide_to_text(struct arena *arena, const wchar_t *wide)
{
    size_t length = wcslen(wide);
    char *text = arena_alloc(arena, length * 3 + 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, text, (int)length * 3, NULL, NULL);
    return text;
}

int wide_last_error(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
        return EACCES;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
        return ENOMEM;
    default:
        return EIO;
    }
}
