#include "formats/elf_tables.h"

#include <limits.h>

struct elf_import elf_import_named(const char *name)
{
    const unsigned char *at = (const unsigned char *)name, *end = at + strlen(name);
    uint32_t hash = 5381;
    for (; end - at >= 4; at += 4) // four steps of the loop below, with one dependent multiply
        hash = hash * 1185921 + (at[0] * 35937U + at[1] * 1089U + at[2] * 33U + at[3]);
    while (at < end)
        hash = hash * 33 + *at++;
    return (struct elf_import){.name = name, .hash = hash};
}

// How each symbol is used, by its index. A symbol that no relocation names is never looked up.
enum { USED_AT_LOAD = 1, USED_BY_CALL = 2, USED_BY_COPY = 4 };

struct relocation_table {
    uint64_t address, size;
    bool has_addends;
    uint64_t relative_count; // those come first, and name no symbol
};

// Most of a library's relocations name its own symbols, which a GNU hash table lists last. Only a
// program hashes undefined ones, and an empty table says nothing about where they start.
static size_t first_surely_defined(const struct elf_file *file)
{
    const struct elf_symbols *symbols = file->symbols;
    bool is_sure = file->role == ELF_LIBRARY && symbols->is_gnu_hash && symbols->buckets.count > 1;
    return is_sure ? symbols->first_hashed : SIZE_MAX;
}

static inline uint64_t relocation_info(Elf_Data *table, bool has_addends, size_t index)
{
    GElf_Rela with_addend = {0};
    GElf_Rel plain = {0};
    if (has_addends)
        gelf_getrela(table, (int)index, &with_addend);
    else
        gelf_getrel(table, (int)index, &plain);
    return with_addend.r_info | plain.r_info;
}

static bool note_uses(struct arena *arena, struct elf_imports *imports,
                      struct relocation_table table)
{
    const struct elf_file *file = imports->file;
    typeof(imports->uses) *uses = &imports->uses;
    const struct elf_symbols *symbols = file->symbols;
    Elf *elf = symbols->layout->elf;
    Elf_Type type = table.has_addends ? ELF_T_RELA : ELF_T_REL;
    if (!table.address || !table.size)
        return true;
    Elf_Data *data = elf_layout_table(symbols->layout, table.address, table.size, type);
    if (!data || data->d_size != table.size || table.size > INT_MAX)
        return false;
    size_t count = table.size / gelf_fsize(elf, type, 1, EV_CURRENT);
    size_t symbol_count = symbols->table->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
    size_t first_defined = first_surely_defined(file);
    for (size_t i = table.relative_count; i < count; i++) {
        uint64_t info = relocation_info(data, table.has_addends, i);
        size_t symbol = GELF_R_SYM(info), kind = GELF_R_TYPE(info);
        if (!symbol || !kind)
            continue;
        if (symbol >= symbol_count)
            return false;
        if (symbol >= first_defined)
            continue;
        if (symbol >= uses->count) {
            vec_reserve(arena, uses, symbol + 1 - uses->count);
            uses->count = symbol + 1;
        }
        uses->items[symbol] |= kind == file->machine->slot_relocation   ? USED_BY_CALL
                               : kind == file->machine->copy_relocation ? USED_BY_COPY
                                                                        : USED_AT_LOAD;
    }
    return true;
}

static bool note_all_uses(struct arena *arena, struct elf_imports *imports)
{
    const struct elf_layout *layout = imports->file->symbols->layout;
    const struct relocation_table tables[] = {
        {elf_layout_tag(layout, DT_RELA), elf_layout_tag(layout, DT_RELASZ), true,
         elf_layout_tag(layout, DT_RELACOUNT)},
        {elf_layout_tag(layout, DT_REL), elf_layout_tag(layout, DT_RELSZ), false,
         elf_layout_tag(layout, DT_RELCOUNT)},
        {elf_layout_tag(layout, DT_JMPREL), elf_layout_tag(layout, DT_PLTRELSZ),
         elf_layout_tag(layout, DT_PLTREL) == DT_RELA, 0},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!note_uses(arena, imports, tables[i]))
            return false;
    return true;
}

struct elf_imports elf_imports_begin(struct arena *arena, const struct elf_file *file)
{
    struct elf_imports imports = {file};
    if (file->symbols && !note_all_uses(arena, &imports))
        imports.defect = "its relocations are malformed";
    return imports;
}

bool elf_imports_next(struct elf_imports *imports, struct elf_import *import)
{
    enum { LOOK_AHEAD = 4 };
    const struct elf_symbols *symbols = imports->file->symbols;
    while (!imports->defect && imports->next < imports->uses.count) {
        GElf_Sym symbol;
        size_t index = imports->next++;
        uint8_t use = imports->uses.items[index];
        if (!use || !gelf_getsym(symbols->table, (int)index, &symbol) ||
            (symbol.st_shndx != SHN_UNDEF && !(use & USED_BY_COPY)) ||
            GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        const char *name = elf_layout_name(symbols->layout, symbol.st_name);
        if (!name) {
            imports->defect = "a symbol's name lies outside its string table";
            break;
        }
        GElf_Sym ahead; // names lie scattered, so a later one is fetched meanwhile
        if (gelf_getsym(symbols->table, (int)(index + LOOK_AHEAD), &ahead))
            __builtin_prefetch(elf_layout_name(symbols->layout, ahead.st_name));
        *import = elf_import_named(name);
        import->version = version_at(symbols, version_index_of(symbols, index));
        import->is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK;
        import->is_called = use & USED_BY_CALL;
        import->is_lazy = use == USED_BY_CALL;
        return true;
    }
    return false;
}

const char *elf_static_tls_variable(const struct elf_file *file)
{
    if (!file->symbols)
        return NULL;
    const struct elf_layout *layout = file->symbols->layout;
    const bool has_addends = elf_layout_tag(layout, DT_RELA);
    const Elf_Type type = has_addends ? ELF_T_RELA : ELF_T_REL;
    Elf_Data *table =
        elf_layout_table(layout, elf_layout_tag(layout, has_addends ? DT_RELA : DT_REL),
                         elf_layout_tag(layout, has_addends ? DT_RELASZ : DT_RELSZ), type);
    if (!table || table->d_size > INT_MAX)
        return NULL;
    const size_t count = table->d_size / gelf_fsize(layout->elf, type, 1, EV_CURRENT);
    for (size_t i = elf_layout_tag(layout, has_addends ? DT_RELACOUNT : DT_RELCOUNT); i < count;
         i++) {
        const uint64_t info = relocation_info(table, has_addends, i);
        GElf_Sym symbol;
        if (GELF_R_TYPE(info) != file->machine->static_tls_relocation)
            continue;
        if (!GELF_R_SYM(info))
            return "";
        if (gelf_getsym(file->symbols->table, (int)GELF_R_SYM(info), &symbol) &&
            symbol.st_shndx != SHN_UNDEF)
            return elf_layout_name(layout, symbol.st_name);
    }
    return NULL;
}
