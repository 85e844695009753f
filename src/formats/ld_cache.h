// glibc's ld.so.cache, in its current format, its old one, or both in one file.
#pragma once

#include "base/text.h"

struct ld_cache {
    struct bytes entries, names; // names are found by their offset in `names`
    struct bytes hwcaps_names;
    size_t count, entry_size;
};

struct ld_cache_entry {
    const char *name, *path; // never NULL
    uint32_t flags;
    uint32_t oldest_kernel;    // as in struct elf_file
    const char *hwcaps_folder; // its folder under glibc-hwcaps, if any
    int x86_level;
    uint64_t legacy_hwcaps;
};

// Like the loader, takes a file that it cannot understand as an empty cache.
struct ld_cache ld_cache_read(struct bytes content);
struct ld_cache_entry ld_cache_at(const struct ld_cache *cache, size_t index);
// The entries with this name are those from *first on, as many as the result.
size_t ld_cache_find(const struct ld_cache *cache, const char *name, size_t *first);
