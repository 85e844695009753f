#include "launch/shipping.h"

#include "base/environment.h"
#include "launch/rewrite.h"
#include "system/helpers.h"

#include <link.h>
#include <lzma.h>

// Linux takes 128 KiB for one variable, and by default 2 MiB for all.
enum { PART_SIZE = 120 << 10, MOST_PARTS = 14 };

// src/cli/travelling_agent.c as a gzip file. A sanitized build has none.
extern const unsigned char packed_agent[] __attribute__((weak));
extern const unsigned char packed_agent_end[] __attribute__((weak));

// Each file is opened and removed before it is filled, so nothing is left behind however the agent
// ends. Only the probe needs xz.
static const char unpacker[] =
    "jd_a=\"%s\"; jd_p=\"%s\"; unset %s; "
    "unpack() { f=/proc/self/fd/$3; for d in \"${TMPDIR:-/tmp}\" /tmp /dev/shm \"$HOME\"; do "
    "t=$(command -p mktemp \"$d/jobdoctor.XXXXXX\") || continue; "
    "eval \"exec $3\"'<\"$t\"'; command -p rm -f \"$t\"; "
    "printf %%s \"$1\" | command -p base64 -d | command -p \"$2\" -d >$f && "
    "command -p chmod 700 $f && [ -x $f ] && return; done 2>/dev/null; false; }; "
    "[ \"$jd_p\" ] && unpack \"$jd_p\" xz 8 && "
    "export " HELPER_SENT_PROBE_VARIABLE "=/proc/$$/fd/8; "
    "unpack \"$jd_a\" gzip 9 && "
    "exec /proc/self/fd/9 \"$@\"; echo \"jobdoctor cannot be unpacked\" >&2; exit 127";

// Symbols and debug information follow the last segment.
static struct bytes without_symbols(struct bytes file)
{
    const ElfW(Ehdr) *header = (const void *)bytes_slice(file, 0, sizeof *header).data;
    if (!header || !bytes_start_with(file, ELFMAG))
        return file;
    const ElfW(Phdr) *segments =
        (const void *)bytes_slice(file, header->e_phoff, header->e_phnum * sizeof *segments).data;
    size_t size = 0;
    for (size_t i = 0; segments && i < header->e_phnum; i++)
        if (segments[i].p_offset + segments[i].p_filesz > size)
            size = segments[i].p_offset + segments[i].p_filesz;
    return bytes_slice(file, 0, size);
}

// Empty if there is none. Its kernels for different cards are alike, which gzip cannot use.
static struct bytes pack_probe(struct arena *arena)
{
    enum { PRESET = 2 };
    const char *path = helper_path(arena, HELPER_PROBE);
    struct bytes file;
    if (!path || files_map(arena, files_live(arena), path, &file))
        return (struct bytes){0};
    file = without_symbols(file);
    size_t room = lzma_stream_buffer_bound(file.size), size = 0;
    unsigned char *packed = arena_alloc(arena, room);
    if (!file.size || lzma_easy_buffer_encode(PRESET, LZMA_CHECK_CRC32, NULL, file.data, file.size,
                                              packed, &size, room) != LZMA_OK)
        return (struct bytes){0};
    return (struct bytes){packed, size};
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

// Returns how the shell joins the parts again: nothing, if there is no room for them.
static const char *stow(struct arena *arena, struct launch_line *line, strings *names,
                        struct bytes packed)
{
    const char *text = base64(arena, packed);
    const size_t size = strlen(text);
    if (size > PART_SIZE * (MOST_PARTS - names->count))
        return "";
    text_buffer parts = {0};
    for (size_t at = 0; at < size; at += PART_SIZE) {
        strings_addf(arena, names, "JOBDOCTOR_PART%zu", names->count);
        text_print(arena, &parts, "$%s", vec_last(*names));
        carry(arena, line, vec_last(*names),
              text_slice(arena, text + at, strnlen(text + at, PART_SIZE)));
    }
    return text_finish(parts);
}

strings shipping_load(struct arena *arena, struct launch_line *line)
{
    strings names = {0};
    const char *agent =
        stow(arena, line, &names,
             (struct bytes){packed_agent, (size_t)(packed_agent_end - packed_agent)});
    if (!*agent)
        return (strings){0};
    const char *probe = stow(arena, line, &names, pack_probe(arena));
    const char *script =
        text_format(arena, unpacker, agent, probe, strings_join(arena, names, " "));
    return vec_clone(arena, STRINGS("/bin/sh", "-c", script, "jobdoctor"));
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
