// The parts of host.h that the Windows build uses, and what the registry says.
#include "system/host.h"

#include "system/windows/wide.h"
#include "system/windows_host.h"

// The C library's own splitting of the command line, which spares loading shell32.dll.
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***environment, int expands, int *mode);

strings host_arguments(struct arena *arena, int count, char **words)
{
    wchar_t **wide = NULL, **environment;
    strings arguments = {0};
    (void)words; // they have lost every letter that the code page lacks
    __wgetmainargs(&count, &wide, &environment, false, &(int){0});
    for (int i = 0; wide && i < count; i++)
        vec_push(arena, &arguments, wide_to_text(arena, wide[i]));
    return arguments;
}

strings host_environment(void)
{
    static struct arena *arena;
    static strings environment;
    if (arena)
        return environment;
    arena = arena_create();
    wchar_t *block = GetEnvironmentStringsW();
    for (const wchar_t *at = block; at && *at; at += wcslen(at) + 1)
        vec_push(arena, &environment, wide_to_text(arena, at));
    FreeEnvironmentStringsW(block);
    environment.capacity = 0;
    return environment;
}

double host_clock(void)
{
    LARGE_INTEGER now, rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    return (double)now.QuadPart / (double)rate.QuadPart;
}

// Only used to decide when to give pages back, which Windows does by itself.
size_t host_resident_bytes(void)
{
    return 0;
}

static HKEY open_key(HKEY parent, const wchar_t *name)
{
    HKEY key;
    return RegOpenKeyExW(parent, name, 0, KEY_READ | KEY_WOW64_64KEY, &key) ? NULL : key;
}

// With variables expanded; "" if there is none.
static const char *read_text(struct arena *arena, HKEY key, const wchar_t *below,
                             const wchar_t *name)
{
    enum { LONGEST = 32768 };
    DWORD size = LONGEST * sizeof(wchar_t);
    wchar_t value[LONGEST];
    return key && !RegGetValueW(key, below, name, RRF_RT_REG_SZ, NULL, value, &size)
               ? wide_to_text(arena, value)
               : "";
}

static void read_session(struct arena *arena, struct windows_host *host)
{
    HKEY session =
        open_key(HKEY_LOCAL_MACHINE, L"SYSTEM\\CurrentControlSet\\Control\\Session Manager");
    HKEY known = session ? open_key(session, L"KnownDLLs") : NULL;
    DWORD is_safe = true, size = sizeof is_safe;
    RegGetValueW(session, NULL, L"SafeDllSearchMode", RRF_RT_REG_DWORD, NULL, &is_safe, &size);
    host->searches_directory_early = !is_safe;
    host->saved_path =
        text_format(arena, "%s;%s", read_text(arena, session, L"Environment", L"Path"),
                    read_text(arena, HKEY_CURRENT_USER, L"Environment", L"Path"));
    wchar_t name[MAX_PATH];
    for (DWORD i = 0; known && !RegEnumValueW(known, i, name, &(DWORD){MAX_PATH}, 0, 0, 0, 0); i++)
        vec_push(arena, &host->known_dlls, read_text(arena, known, NULL, name));
    RegCloseKey(known);
    RegCloseKey(session);
}

static void read_toolkits(struct arena *arena, struct windows_host *host)
{
    HKEY cuda =
        open_key(HKEY_LOCAL_MACHINE, L"SOFTWARE\\NVIDIA Corporation\\GPU Computing Toolkit\\CUDA");
    wchar_t name[MAX_PATH];
    for (DWORD i = 0; cuda && !RegEnumKeyW(cuda, i, name, MAX_PATH); i++) {
        const char *folder = read_text(arena, cuda, name, L"InstallDir");
        if (*folder)
            vec_insert(arena, &host->toolkits, 0, folder);
    }
    RegCloseKey(cuda);
}

const struct windows_host *windows_host_read(struct arena *arena)
{
    // The model redirects System32 itself, so a 32-bit jobdoctor has to see the real one.
    if (sizeof(void *) == 4)
        Wow64DisableWow64FsRedirection(&(void *){NULL});
    wchar_t folder[MAX_PATH] = L"";
    GetSystemWindowsDirectoryW(folder, MAX_PATH);
    struct windows_host *host = ARENA_NEW(arena, struct windows_host, wide_to_text(arena, folder));
    read_session(arena, host);
    read_toolkits(arena, host);
    return host;
}
