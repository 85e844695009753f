#include "formats/ld_cache.h"

#include <ctype.h>

enum { OLD_HEADER = 16, OLD_ENTRY = 12, NEW_HEADER = 48, NEW_ENTRY = 24 };
static const char old_magic[] = "ld.so-1.7.0", new_magic[] = "glibc-ld.so.cache1.1";

static struct bytes find_hwcaps_names(struct bytes content, uint64_t extensions)
{
    enum { HEADER = 8, SECTION = 16, HWCAPS_TAG = 1 };
    if (!extensions || bytes_number(content, extensions, 4) != 0xeaa42174)
        return (struct bytes){0};
    struct bytes sections = bytes_slice(content, extensions + HEADER,
                                        bytes_number(content, extensions + 4, 4) * SECTION);
    for (size_t at = 0; at < sections.size; at += SECTION)
        if (bytes_number(sections, at, 4) == HWCAPS_TAG)
            return bytes_slice(content, bytes_number(sections, at + 8, 4),
                               bytes_number(sections, at + 12, 4));
    return (struct bytes){0};
}

struct ld_cache ld_cache_read(struct bytes content)
{
    struct ld_cache cache = {.entry_size = OLD_ENTRY};
    struct bytes current = content;
    if (bytes_start_with(content, old_magic)) {
        uint64_t size = bytes_number(content, 12, 4) * OLD_ENTRY;
        cache.entries = bytes_slice(content, OLD_HEADER, size);
        cache.names = bytes_from(content, OLD_HEADER + size);
        current = bytes_from(content, (OLD_HEADER + size + 7) / 8 * 8);
    }
    if (bytes_start_with(current, new_magic)) {
        cache.entry_size = NEW_ENTRY;
        cache.entries = bytes_slice(current, NEW_HEADER, bytes_number(current, 20, 4) * NEW_ENTRY);
        cache.names = current;
        cache.hwcaps_names = find_hwcaps_names(content, bytes_number(current, 32, 4));
    }
    cache.count = cache.entries.size / cache.entry_size;
    return cache;
}

static const char *name_at(const struct ld_cache *cache, struct bytes table, uint64_t offset)
{
    const char *name = bytes_string(cache->names, bytes_number(table, offset, 4));
    return name ? name : "";
}

struct ld_cache_entry ld_cache_at(const struct ld_cache *cache, size_t index)
{
    enum { LEVEL_BITS = 10, EXTENSION_MARK = 1 << 30 };
    struct bytes raw = bytes_slice(cache->entries, index * cache->entry_size, cache->entry_size);
    struct ld_cache_entry entry = {.name = name_at(cache, raw, 4),
                                   .path = name_at(cache, raw, 8),
                                   .flags = (uint32_t)bytes_number(raw, 0, 4),
                                   .oldest_kernel = (uint32_t)bytes_number(raw, 12, 4)};
    uint64_t high = bytes_number(raw, 20, 4);
    if (high >> LEVEL_BITS == EXTENSION_MARK >> LEVEL_BITS) {
        entry.hwcaps_folder = name_at(cache, cache->hwcaps_names, 4 * bytes_number(raw, 16, 4));
        entry.x86_level = (int)(high % (1 << LEVEL_BITS)) + 1;
    } else {
        entry.legacy_hwcaps = bytes_number(raw, 16, 8);
    }
    return entry;
}

static uint64_t take_number(const char **text)
{
    uint64_t value = 0;
    while (isdigit((unsigned char)**text))
        value = value * 10 + (uint64_t)(*(*text)++ - '0');
    return value;
}

// ldconfig's order: runs of digits compare by value, and come after anything else.
static int compare_names(const char *a, const char *b)
{
    while (*a || *b) {
        bool a_is_digit = isdigit((unsigned char)*a), b_is_digit = isdigit((unsigned char)*b);
        if (a_is_digit != b_is_digit)
            return a_is_digit ? 1 : -1;
        if (a_is_digit) {
            uint64_t left = take_number(&a), right = take_number(&b);
            if (left != right)
                return left > right ? 1 : -1;
        } else if (*a++ != *b++) {
            return a[-1] - b[-1];
        }
    }
    return 0;
}

static int compare_to_entry(const struct ld_cache *cache, const char *name, size_t index)
{
    return compare_names(name, name_at(cache, cache->entries, index * cache->entry_size + 4));
}

size_t ld_cache_find(const struct ld_cache *cache, const char *name, size_t *first)
{
    size_t low = 0, end = cache->count;
    while (low < end) { // the entries are in descending order
        size_t middle = low + (end - low) / 2;
        if (compare_to_entry(cache, name, middle) < 0)
            low = middle + 1;
        else
            end = middle;
    }
    while (end < cache->count && compare_to_entry(cache, name, end) == 0)
        end++;
    *first = low;
    return end - low;
}
