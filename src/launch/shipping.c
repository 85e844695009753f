#include "launch/shipping.h"

#include "base/environment.h"
#include "launch/deflate.h"
#include "launch/rewrite.h"
#include "system/own_image.h"

// Linux takes 128 KiB for one variable, and by default 2 MiB for all.
enum { PART_SIZE = 120 << 10, MOST_PARTS = 14 };

// The file is open before it is removed, so nothing is left behind however the agent ends.
static const char unpacker[] =
    "c=\"%s\"; unset %s; for d in \"${TMPDIR:-/tmp}\" /tmp /dev/shm \"$HOME\"; do "
    "t=$(command -p mktemp \"$d/jobdoctor.XXXXXX\" 2>/dev/null) || continue; "
    "printf %%s \"$c\" | command -p base64 -d | command -p gzip -d >\"$t\" && command -p chmod 700 "
    "\"$t\"; "
    "[ -x \"$t\" ] && exec 9<\"$t\" && command -p rm \"$t\" && exec /proc/self/fd/9 \"$@\"; "
    "command -p rm -f \"$t\"; done; echo \"jobdoctor cannot be unpacked\" >&2; exit 127";

static struct bytes compress_as_gzip(struct arena *arena, struct bytes content)
{
    enum { GZIP_WINDOW = 15 + 16, LEVEL = 4, MEMORY_LEVEL = 8 };
    return deflate_bytes(arena, content, LEVEL, GZIP_WINDOW, MEMORY_LEVEL);
}

static const char *base64(struct arena *arena, struct bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = arena_alloc(arena, bytes.size / 3 * 4 + 5), *next = text;
    for (size_t at = 0; at < bytes.size; at += 3) {
        uint64_t group = bytes_number(bytes, at, 1) << 16 | bytes_number(bytes, at + 1, 1) << 8 |
                         bytes_number(bytes, at + 2, 1);
        for (size_t i = 0; i < 4; i++)
            *next++ = (char)(at + i <= bytes.size ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    return text;
}

static void carry(struct arena *arena, struct launch_line *line, const char *name,
                  const char *value)
{
    bool is_hydra = line->launcher && line->launcher->family == LAUNCHER_HYDRA;
    if (is_hydra) {
        segment_add_option(arena, line->launcher, line->segments.items,
                           STRINGS("-genv", name, value));
        return;
    }
    line->environment = environment_with(arena, line->environment, name, value);
    vec_each (segment, line->segments)
        if (line->launcher)
            line_forward_variable(arena, line, segment, name);
}

strings shipping_load(struct arena *arena, struct launch_line *line)
{
    const char *text = base64(arena, compress_as_gzip(arena, own_image(arena)));
    size_t size = strlen(text);
    strings names = {0}, words = {0};
    if (size > (size_t)PART_SIZE * MOST_PARTS)
        return words;
    for (size_t at = 0; at < size; at += PART_SIZE) {
        strings_addf(arena, &names, "JOBDOCTOR_PART%zu", names.count);
        carry(arena, line, vec_last(names),
              text_slice(arena, text + at, strnlen(text + at, PART_SIZE)));
    }
    const char *parts = text_format(arena, "$%s", strings_join(arena, names, "$"));
    vec_append(arena, &words,
               STRINGS("/bin/sh", "-c",
                       text_format(arena, unpacker, parts, strings_join(arena, names, " ")),
                       "jobdoctor"));
    return words;
}

// Launchers also name the program when they refuse a job for other reasons.
bool shipping_is_needed(struct arena *arena, strings output, const char *path)
{
    const char *said = strings_join(arena, output, " ");
    if (strstr(said, "its errand is damaged") || strstr(said, "jobdoctor cannot be unpacked") ||
        strstr(said, "/proc/self/fd/9"))
        return true;
    return strstr(said, path) &&
           (strstr(said, "Executable:") || strstr(said, "execv") || strstr(said, "not found") ||
            strcasestr(said, "no such file") || strstr(said, "Permission denied"));
}
