#include "formats/pe_resources.h"

enum { TYPE_VERSION = 16, TYPE_MANIFEST = 24, ANY = -1 };
enum { LARGEST_MANIFEST = 1 << 18, MOST_ASSEMBLIES = 64 };

// The offset that a folder of the resource tree holds for `id`, or 0.
static uint32_t descend(struct bytes tree, uint64_t folder, int id)
{
    uint64_t named = bytes_number(tree, folder + 12, 2), count = bytes_number(tree, folder + 14, 2);
    for (uint64_t entry = folder + 16 + named * 8; count--; entry += 8)
        if (id == ANY || bytes_number(tree, entry, 4) == (uint64_t)id)
            return bytes_number(tree, entry + 4, 4) & INT32_MAX;
    return 0;
}

static struct bytes find_resource(const struct pe_file *file, int type, int id)
{
    struct bytes tree = pe_at(file, file->resources_at);
    uint64_t at = descend(tree, 0, type);
    if (!at || !(at = descend(tree, at, id)) || !(at = descend(tree, at, ANY)))
        return (struct bytes){0};
    return bytes_slice(pe_at(file, bytes_number(tree, at, 4)), 0, bytes_number(tree, at + 4, 4));
}

const char *pe_version(struct arena *arena, const struct pe_file *file)
{
    struct bytes fixed = bytes_from(find_resource(file, TYPE_VERSION, ANY), 40);
    if (bytes_number(fixed, 0, 4) != 0xfeef04bd)
        return NULL;
    return text_format(arena, "%d.%d.%d.%d", (int)bytes_number(fixed, 10, 2),
                       (int)bytes_number(fixed, 8, 2), (int)bytes_number(fixed, 14, 2),
                       (int)bytes_number(fixed, 12, 2));
}

struct bytes pe_manifest(const struct pe_file *file)
{
    return find_resource(file, TYPE_MANIFEST, file->is_library ? 2 : 1);
}

static const char *attribute(struct arena *arena, const char *tag, const char *name)
{
    strings words = text_words(arena, tag, " \t\r\n=\"'");
    for (size_t at = 0; at + 1 < words.count; at++)
        if (text_equal(words.items[at], name))
            return words.items[at + 1];
    return NULL;
}

pe_assemblies pe_manifest_read(struct arena *arena, struct bytes manifest)
{
    pe_assemblies list = {0};
    const char *at = manifest.size <= LARGEST_MANIFEST ? text_of_bytes(arena, manifest) : "";
    bool is_dependency = false;
    while (at && list.count < MOST_ASSEMBLIES && (at = strchr(at, '<'))) {
        if (text_starts(at, "<!--")) {
            at = strstr(at, "-->");
            continue;
        }
        const char *tag = text_slice(arena, at + 1, strcspn(at + 1, "<>"));
        at++;
        if (strstr(tag, "dependentAssembly"))
            is_dependency = *tag != '/';
        const char *name = is_dependency ? attribute(arena, tag, "name") : NULL;
        if (name && strstr(tag, "assemblyIdentity"))
            vec_add(arena, &list, name, attribute(arena, tag, "version"));
    }
    return list;
}
