#include "system/output.h"

#include "system/windows/wide.h"

#ifndef ENABLE_VIRTUAL_TERMINAL_PROCESSING
#define ENABLE_VIRTUAL_TERMINAL_PROCESSING 4
#endif

static HANDLE handle_of(enum stream stream)
{
    return GetStdHandle(stream == STREAM_OUT ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

// An empty card reader on PATH would otherwise bring up a dialog.
void output_prepare(void)
{
    SetErrorMode(SEM_FAILCRITICALERRORS);
}

// A console that cannot show colours does not count.
bool output_is_terminal(enum stream stream)
{
    DWORD mode;
    return GetConsoleMode(handle_of(stream), &mode) &&
           SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

static int write_all(HANDLE file, const char *bytes, size_t size)
{
    for (DWORD written; size; bytes += written, size -= written)
        if (!WriteFile(file, bytes, (DWORD)size, &written, NULL))
            return wide_last_error();
    return 0;
}

// Files and pipes get UTF-8, and a console gets UTF-16, whatever its code page.
int output_write(enum stream stream, const void *bytes, size_t size)
{
    HANDLE file = handle_of(stream);
    DWORD ignored;
    if (!GetConsoleMode(file, &ignored))
        return write_all(file, bytes, size);
    struct arena *arena = arena_create();
    const wchar_t *wide = wide_from_text(arena, bytes, size);
    int error =
        WriteConsoleW(file, wide, (DWORD)wcslen(wide), &ignored, NULL) ? 0 : wide_last_error();
    arena_destroy(arena);
    return error;
}

int output_write_whole(enum stream stream, const char *text)
{
    return output_write(stream, text, strlen(text));
}

int output_save(struct arena *arena, const char *path, const char *text)
{
    const char *name = text_format(arena, "%s.%lu", path, GetCurrentProcessId());
    const wchar_t *draft = wide_from_text(arena, name, strlen(name));
    HANDLE file = CreateFileW(draft, GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) // NOLINT(performance-no-int-to-ptr)
        return wide_last_error();
    int error = write_all(file, text, strlen(text));
    CloseHandle(file);
    if (!error &&
        !MoveFileExW(draft, wide_from_text(arena, path, strlen(path)), MOVEFILE_REPLACE_EXISTING))
        error = wide_last_error();
    if (error)
        DeleteFileW(draft);
    return error;
}
