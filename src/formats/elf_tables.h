// For the ELF reader's own files: the symbol, hash and version tables.
#pragma once

#include "formats/elf_layout.h"
#include "formats/elf_symbols.h"

enum { VERSION_INDEX = 0x7fff, VERSION_HIDDEN = 0x8000 };

struct words {
    const uint32_t *items;
    size_t count;
};

struct elf_symbols {
    const struct elf_layout *layout;
    Elf_Data *table, *version_indexes;
    bool is_gnu_hash;
    struct words bloom, buckets, chains;
    uint32_t first_hashed, bloom_shift;
    elf_versions needed, defined;
    elf_versions by_index; // a NULL name stands for "no version"
};

static inline GElf_Versym version_index_of(const struct elf_symbols *symbols, size_t symbol)
{
    GElf_Versym index = VER_NDX_GLOBAL;
    gelf_getversym(symbols->version_indexes, (int)symbol, &index);
    return index;
}

static inline const struct elf_version *version_at(const struct elf_symbols *symbols,
                                                   GElf_Versym index)
{
    index &= VERSION_INDEX;
    return index < symbols->by_index.count && symbols->by_index.items[index].name
               ? &symbols->by_index.items[index]
               : NULL;
}
