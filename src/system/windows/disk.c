#include "system/disk.h"

#include "base/path.h"
#include "system/mapping.h"
#include "system/windows/wide.h"

#include <errno.h>
#include <io.h>
#include <wchar.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A share, \\server\a, is /UNC:/server/a.
static const char share_mark[] = "/UNC:";

// The full path as Windows writes it; empty if there is none.
static void widen(const char *path, wchar_t result[PATH_MAX])
{
    wchar_t wide[PATH_MAX] = L"/";
    const char *share = text_after(path, share_mark);
    bool has_drive = path[0] == '/' && path[1] && path[2] == ':';
    const char *rest = share ? share : path + has_drive;
    int is_wide = MultiByteToWideChar(CP_UTF8, 0, rest, -1, wide + !!share, PATH_MAX - 2);
    if (has_drive && !path[3])
        wide[2] = L'/', wide[3] = 0;
    DWORD length = is_wide ? GetFullPathNameW(wide, PATH_MAX, result, NULL) : 0;
    if (!length || length >= PATH_MAX - 8)
        *result = 0;
}

// With the prefix that lifts the limit on its length, where that is needed.
static const wchar_t *native(const char *path, wchar_t result[PATH_MAX])
{
    widen(path, result);
    size_t length = wcslen(result);
    if (length >= MAX_PATH - 12) {
        bool is_share = *result == L'\\';
        const wchar_t *prefix = is_share ? L"\\\\?\\UNC" : L"\\\\?\\";
        wmemmove(result + wcslen(prefix), result + is_share, length + 1);
        wmemcpy(result, prefix, wcslen(prefix));
    }
    return result;
}

const char *disk_import(struct arena *arena, const char *written)
{
    wchar_t wide[PATH_MAX];
    widen(written, wide);
    char *path = text_replace(arena, wide_to_text(arena, wide), "\\", "/");
    if (!*path)
        return written;
    if (*path >= 'a' && *path <= 'z')
        *path -= 'a' - 'A';
    return path_normalise(arena, *path == '/' ? text_format(arena, "%s%s", share_mark, path + 1)
                                              : text_format(arena, "/%s", path));
}

const char *disk_working_directory(struct arena *arena)
{
    return disk_import(arena, ".");
}

// Windows follows links and junctions by itself, and its loader goes by the names that it is given.
int disk_real_path(const char *path, char result[PATH_MAX])
{
    struct arena *arena = arena_create();
    struct file_info info;
    const char *full = disk_import(arena, path);
    int error = strlen(full) < PATH_MAX ? disk_stat(full, &info) : ENAMETOOLONG;
    if (!error)
        stpcpy(result, full);
    arena_destroy(arena);
    return error;
}

int disk_read_link(const char *path, char target[PATH_MAX])
{
    struct file_info info;
    int error = disk_stat(path, &info);
    *target = 0;
    return error ? error : EINVAL;
}

// A file is identified by its path, which spares opening it.
int disk_stat(const char *path, struct file_info *info)
{
    wchar_t wide[PATH_MAX];
    WIN32_FILE_ATTRIBUTE_DATA data;
    if (!GetFileAttributesExW(native(path, wide), GetFileExInfoStandard, &data))
        return wide_last_error();
    _wcsupr(wide);
    XXH128_hash_t id = XXH3_128bits(wide, wcslen(wide) * sizeof *wide);
    *info = (struct file_info){
        .type = data.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_DIRECTORY : FILE_REGULAR,
        .id = {id.high64, id.low64},
        .size = (uint64_t)data.nFileSizeHigh << 32 | data.nFileSizeLow};
    return 0;
}

static void unmap(void *view)
{
    UnmapViewOfFile(view);
}

// Reading is cheaper than mapping for a small file.
static int map_handle(struct arena *arena, HANDLE file, uint64_t size, struct bytes *content)
{
    enum { LARGEST_READ = 64 << 10 };
    *content = (struct bytes){0};
    if (!size)
        return 0;
    if (size <= LARGEST_READ) {
        DWORD count = 0;
        void *data = arena_alloc(arena, (size_t)size);
        if (!ReadFile(file, data, (DWORD)size, &count, &(OVERLAPPED){0}))
            return wide_last_error();
        *content = (struct bytes){data, count};
        return 0;
    }
    HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    void *view = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0) : NULL;
    int error = view ? 0 : wide_last_error();
    LARGE_INTEGER mapped = {0};
    if (view) {
        // The size that a folder lists for a link is not its file's.
        GetFileSizeEx(file, &mapped);
        *content = (struct bytes){view, (size_t)mapped.QuadPart};
        arena_defer(arena, unmap, view);
    }
    if (mapping)
        CloseHandle(mapping);
    return error;
}

int mapping_create(struct arena *arena, int file, uint64_t size, struct bytes *content)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library hands it out as a number
    return map_handle(arena, (HANDLE)_get_osfhandle(file), size, content);
}

// Windows trims a process's mapped pages by itself.
void mapping_release(struct bytes content)
{
    (void)content;
}

static HANDLE open_to_read(const char *path)
{
    wchar_t wide[PATH_MAX];
    return CreateFileW(native(path, wide), GENERIC_READ,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                       0, NULL);
}

int disk_peek(const char *path, char *start, size_t size)
{
    HANDLE file = open_to_read(path);
    if (file == INVALID_HANDLE_VALUE) // NOLINT(performance-no-int-to-ptr)
        return wide_last_error();
    int error = ReadFile(file, start, (DWORD)size, &(DWORD){0}, NULL) ? 0 : wide_last_error();
    CloseHandle(file);
    return error;
}

int disk_map(struct arena *arena, const char *path, uint64_t size, struct bytes *content)
{
    HANDLE file = open_to_read(path);
    if (file == INVALID_HANDLE_VALUE) // NOLINT(performance-no-int-to-ptr)
        return wide_last_error();
    LARGE_INTEGER linked = {0};
    if (!size && GetFileSizeEx(file, &linked))
        size = (uint64_t)linked.QuadPart;
    int error = map_handle(arena, file, size, content);
    CloseHandle(file);
    return error;
}

int disk_list(struct arena *arena, const char *path, directory_entries *entries)
{
    wchar_t wide[PATH_MAX];
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(native(text_format(arena, "%s/*", path), wide), &entry);
    if (search == INVALID_HANDLE_VALUE) // NOLINT(performance-no-int-to-ptr)
        return wide_last_error();
    do {
        const char *name = wide_to_text(arena, entry.cFileName);
        bool is_link = (entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
                       IsReparseTagNameSurrogate(entry.dwReserved0);
        if (!text_among(name, ". .."))
            vec_add(arena, entries, name, is_link,
                    !is_link && (entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY));
    } while (FindNextFileW(search, &entry));
    FindClose(search);
    return 0;
}

// Windows has no execute bits, mount flags or setuid.
bool disk_answers(const char *path, enum disk_question question)
{
    wchar_t wide[PATH_MAX];
    return question <= DISK_MAY_WRITE &&
           _waccess(native(path, wide), question == DISK_MAY_WRITE ? W_OK : F_OK) == 0;
}
