#include "system/windows/wide.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <io.h>

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    const char *at = bytes, *end = at + size;
    while (wanted_size && (size_t)(end - at) >= wanted_size &&
           (at = memchr(at, *(const char *)wanted, (size_t)(end - at) - wanted_size + 1))) {
        if (!memcmp(at, wanted, wanted_size))
            return (void *)at;
        at++;
    }
    return wanted_size ? NULL : (void *)bytes;
}

void *memrchr(const void *bytes, int wanted, size_t size)
{
    while (size--)
        if (((const unsigned char *)bytes)[size] == (unsigned char)wanted)
            return (char *)bytes + size;
    return NULL;
}

char *stpcpy(char *to, const char *from)
{
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

char *strcasestr(const char *text, const char *wanted)
{
    for (size_t length = strlen(wanted); strncasecmp(text, wanted, length); text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

int strverscmp(const char *a, const char *b)
{
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    size_t start = same;
    while (start && isdigit((unsigned char)a[start - 1]))
        start--;
    size_t a_digits = strspn(a + start, "0123456789"), b_digits = strspn(b + start, "0123456789");
    if (a_digits && b_digits && a_digits != b_digits)
        return a_digits < b_digits ? -1 : 1;
    return (unsigned char)a[same] - (unsigned char)b[same];
}

// What follows the pattern's first item, if that matches the character; else NULL.
static const char *match_one(const char *pattern, char c)
{
    bool is_negated = *pattern == '[' && (pattern[1] == '!' || pattern[1] == '^');
    const char *at = pattern + 1 + is_negated;
    const char *end = *pattern == '[' && *at ? strchr(at + 1, ']') : NULL;
    if (*pattern == '\\' && pattern[1])
        return pattern[1] == c ? pattern + 2 : NULL;
    if (!end)
        return *pattern == '?' || *pattern == c ? pattern + 1 : NULL;
    bool is_in = false;
    for (; at < end; at++) {
        char low = *at;
        at += at[1] == '-' && at + 2 < end ? 2 : 0;
        is_in |= c >= low && c <= *at;
    }
    return is_in != is_negated ? end + 1 : NULL;
}

int fnmatch(const char *pattern, const char *text, int flags)
{
    const char *after_star = NULL, *retry = NULL;
    if ((flags & FNM_PERIOD) && *text == '.' && *pattern != '.')
        return FNM_NOMATCH;
    while (*text) {
        const char *rest;
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if ((rest = match_one(pattern, *text))) {
            pattern = rest;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return FNM_NOMATCH;
        }
    }
    return pattern[strspn(pattern, "*")] ? FNM_NOMATCH : 0;
}

int mkostemp(char *pattern, int flags)
{
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH + 1];
    *pattern = 0; // there is nothing for the caller to remove
    if (!GetTempPathW(COUNT_OF(folder), folder) || !GetTempFileNameW(folder, L"job", 0, path))
        return -1;
    return _wopen(path, _O_RDWR | _O_BINARY | _O_TEMPORARY | flags);
}
