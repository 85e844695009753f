#include "formats/elf_tables.h"

#include <limits.h>

static struct words take_words(struct words *from, size_t count)
{
    if (count > from->count)
        return *from = (struct words){0};
    from->items += count;
    from->count -= count;
    return (struct words){from->items - count, count};
}

static const char *read_hash_table(struct elf_symbols *symbols, const struct elf_file *file)
{
    const struct elf_layout *layout = symbols->layout;
    uint64_t address = elf_layout_tag(layout, DT_GNU_HASH);
    symbols->is_gnu_hash = address;
    if (!address && !(address = elf_layout_tag(layout, DT_HASH)))
        return NULL;
    Elf_Data *table = elf_layout_table(layout, address, UINT64_MAX, ELF_T_WORD);
    struct words rest = {table ? table->d_buf : NULL, table ? table->d_size / 4 : 0};
    struct words header = take_words(&rest, symbols->is_gnu_hash ? 4 : 2);
    if (!header.count)
        return "its symbol hash table lies outside the file";
    if (symbols->is_gnu_hash) {
        symbols->first_hashed = header.items[1];
        symbols->bloom_shift = header.items[3] % 32;
        symbols->bloom = take_words(&rest, (size_t)header.items[2] * file->architecture.bits / 32);
        if (!symbols->bloom.count || (symbols->bloom.count & (symbols->bloom.count - 1)))
            return "its symbol hash table is malformed";
    }
    symbols->buckets = take_words(&rest, header.items[0]);
    symbols->chains = rest;
    return symbols->buckets.count == header.items[0] ? NULL : "its symbol hash table is malformed";
}

static void index_version(struct elf_symbols *symbols, size_t index, struct elf_version version)
{
    while (symbols->by_index.count <= (index & VERSION_INDEX))
        vec_add(symbols->layout->arena, &symbols->by_index, 0);
    symbols->by_index.items[index & VERSION_INDEX] = version;
}

// Each entry holds the distance to the next one; libelf takes offsets as int.
static int advance(int offset, uint32_t distance)
{
    return offset >= 0 && distance <= (uint32_t)(INT_MAX - offset) ? offset + (int)distance : -1;
}

static bool read_needed_versions(struct elf_symbols *symbols, uint64_t address)
{
    const struct elf_layout *layout = symbols->layout;
    Elf_Data *table = elf_layout_table(layout, address, INT_MAX, ELF_T_VNEED);
    GElf_Verneed need = {.vn_next = address != 0};
    for (int at = 0; need.vn_next; at = advance(at, need.vn_next)) {
        if (!gelf_getverneed(table, at, &need) || need.vn_version != VER_NEED_CURRENT)
            return false;
        GElf_Vernaux entry = {.vna_next = 1};
        for (int in = advance(at, need.vn_aux); entry.vna_next; in = advance(in, entry.vna_next)) {
            if (!gelf_getvernaux(table, in, &entry) || symbols->needed.count > VERSION_INDEX)
                return false;
            struct elf_version version = {
                elf_layout_name(layout, entry.vna_name), elf_layout_name(layout, need.vn_file),
                entry.vna_flags & VER_FLG_WEAK, entry.vna_other & VERSION_HIDDEN};
            if (!version.name || !version.library)
                return false;
            vec_push(layout->arena, &symbols->needed, version);
            index_version(symbols, entry.vna_other, version);
        }
    }
    return true;
}

static bool read_defined_versions(struct elf_symbols *symbols, uint64_t address)
{
    const struct elf_layout *layout = symbols->layout;
    Elf_Data *table = elf_layout_table(layout, address, INT_MAX, ELF_T_VDEF);
    GElf_Verdef definition = {.vd_next = address != 0};
    for (int at = 0; definition.vd_next; at = advance(at, definition.vd_next)) {
        GElf_Verdaux entry;
        if (!gelf_getverdef(table, at, &definition) || symbols->defined.count > VERSION_INDEX ||
            !gelf_getverdaux(table, advance(at, definition.vd_aux), &entry))
            return false;
        struct elf_version version = {.name = elf_layout_name(layout, entry.vda_name),
                                      .hash = definition.vd_hash};
        if (!version.name)
            return false;
        vec_push(layout->arena, &symbols->defined, version);
        if (!(definition.vd_flags & VER_FLG_BASE))
            index_version(symbols, definition.vd_ndx, version);
    }
    return true;
}

const char *elf_symbols_read(const struct elf_layout *layout, struct elf_file *file)
{
    struct elf_symbols *symbols = ARENA_NEW(layout->arena, struct elf_symbols, .layout = layout);
    symbols->table =
        elf_layout_table(layout, elf_layout_tag(layout, DT_SYMTAB), INT_MAX, ELF_T_SYM);
    symbols->version_indexes =
        elf_layout_table(layout, elf_layout_tag(layout, DT_VERSYM), INT_MAX, ELF_T_HALF);
    if (!symbols->table)
        return "its symbol table lies outside the file";
    if (!read_needed_versions(symbols, elf_layout_tag(layout, DT_VERNEED)) ||
        !read_defined_versions(symbols, elf_layout_tag(layout, DT_VERDEF)))
        return "its table of symbol versions is malformed";
    const char *defect = read_hash_table(symbols, file);
    file->symbols = defect ? NULL : symbols;
    return defect;
}

elf_versions elf_versions_needed(const struct elf_file *file)
{
    return file->symbols ? file->symbols->needed : (elf_versions){0};
}

elf_versions elf_versions_defined(const struct elf_file *file)
{
    return file->symbols ? file->symbols->defined : (elf_versions){0};
}

bool elf_defines_version(const struct elf_file *file, const char *name)
{
    elf_versions defined = elf_versions_defined(file);
    unsigned long hash = elf_hash(name);
    vec_each (version, defined)
        if (version->hash == hash && strcmp(version->name, name) == 0)
            return true;
    return false;
}

bool elf_has_symbol_versions(const struct elf_file *file)
{
    return file->symbols && file->symbols->version_indexes;
}
