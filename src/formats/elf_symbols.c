#include "formats/elf_symbols.h"

#include "formats/elf_layout.h"

#include <limits.h>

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

static GElf_Versym version_index_of(const struct elf_symbols *symbols, size_t symbol)
{
    GElf_Versym index = VER_NDX_GLOBAL;
    gelf_getversym(symbols->version_indexes, (int)symbol, &index);
    return index;
}

static const struct elf_version *version_at(const struct elf_symbols *symbols, GElf_Versym index)
{
    index &= VERSION_INDEX;
    return index < symbols->by_index.count && symbols->by_index.items[index].name
               ? &symbols->by_index.items[index]
               : NULL;
}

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
    for (size_t i = table.relative_count; i < count; i++) {
        GElf_Rela with_addend = {0};
        GElf_Rel plain = {0};
        if (table.has_addends)
            gelf_getrela(data, (int)i, &with_addend);
        else
            gelf_getrel(data, (int)i, &plain);
        uint64_t info = with_addend.r_info | plain.r_info;
        size_t symbol = GELF_R_SYM(info), kind = GELF_R_TYPE(info);
        if (!symbol || !kind)
            continue;
        if (symbol >= symbol_count)
            return false;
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
        *import = elf_import_named(name);
        import->version = version_at(symbols, version_index_of(symbols, index));
        import->is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK;
        import->is_called = use & USED_BY_CALL;
        import->is_lazy = use == USED_BY_CALL;
        return true;
    }
    return false;
}

struct lookup {
    const struct elf_symbols *symbols;
    const struct elf_import *import;
    enum elf_lookup_rules rules;
    int default_versions; // an import with no version takes a later default one, if it is alone
};

static bool is_definition(const GElf_Sym *symbol, const struct lookup *lookup)
{
    const unsigned types = 1 << STT_NOTYPE | 1 << STT_OBJECT | 1 << STT_FUNC | 1 << STT_COMMON |
                           1 << STT_TLS | 1 << STT_GNU_IFUNC;
    const unsigned bindings = 1 << STB_GLOBAL | 1 << STB_WEAK | 1 << STB_GNU_UNIQUE;
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);
    // An undefined function with an address is a program's stub: good for pointers, not calls.
    if (symbol->st_shndx == SHN_UNDEF && (lookup->import->is_called || type == STT_TLS))
        return false;
    if (lookup->rules == ELF_MUSL_LOOKUP &&
        (type == STT_GNU_IFUNC || (!symbol->st_value && type != STT_TLS)))
        return false;
    return (symbol->st_value || symbol->st_shndx == SHN_ABS || type == STT_TLS) &&
           (types >> type & 1) && (bindings >> GELF_ST_BIND(symbol->st_info) & 1) &&
           visibility != STV_HIDDEN && visibility != STV_INTERNAL;
}

static bool matches(struct lookup *lookup, size_t index)
{
    enum { OLDEST_VERSION = 2 };
    const struct elf_symbols *symbols = lookup->symbols;
    const struct elf_version *wanted = lookup->import->version;
    GElf_Sym symbol;
    if (index > INT_MAX || !gelf_getsym(symbols->table, (int)index, &symbol) ||
        !is_definition(&symbol, lookup) ||
        !text_equal(elf_layout_name(symbols->layout, symbol.st_name), lookup->import->name))
        return false;
    if (!symbols->version_indexes)
        return true;
    GElf_Versym version_index = version_index_of(symbols, index);
    bool is_hidden = version_index & VERSION_HIDDEN;
    if (lookup->rules == ELF_MUSL_LOOKUP)
        return !is_hidden;
    if (wanted) {
        const struct elf_version *version = version_at(symbols, version_index);
        return version ? text_equal(version->name, wanted->name) : !wanted->is_hidden && !is_hidden;
    }
    lookup->default_versions += !is_hidden;
    return (version_index & VERSION_INDEX) <= OLDEST_VERSION;
}

static bool passes_bloom_filter(const struct elf_file *file, uint32_t hash)
{
    const struct elf_symbols *symbols = file->symbols;
    uint32_t bits = file->architecture.bits, shift = bits == 64 ? 6 : 5;
    size_t word = (size_t)(hash >> shift) << (shift - 5) & (symbols->bloom.count - 1);
    uint32_t first = hash & (bits - 1), second = hash >> symbols->bloom_shift & (bits - 1);
    return symbols->bloom.items[word + first / 32] >> first % 32 &
           symbols->bloom.items[word + second / 32] >> second % 32 & 1;
}

static bool search_gnu_hash(struct lookup *lookup)
{
    const struct elf_symbols *symbols = lookup->symbols;
    uint32_t hash = lookup->import->hash;
    size_t index = symbols->buckets.items[hash % (uint32_t)symbols->buckets.count];
    for (; index && index - symbols->first_hashed < symbols->chains.count; index++) {
        uint32_t link = symbols->chains.items[index - symbols->first_hashed];
        if ((link | 1) == (hash | 1) && matches(lookup, index))
            return true;
        if (link & 1)
            break;
    }
    return false;
}

static bool search_sysv_hash(struct lookup *lookup)
{
    enum { LONGEST_CHAIN = 1 << 16 }; // a malformed chain may loop
    const struct elf_symbols *symbols = lookup->symbols;
    size_t index = symbols->buckets.items[elf_hash(lookup->import->name) % symbols->buckets.count];
    for (int step = 0; index && index < symbols->chains.count && step < LONGEST_CHAIN; step++) {
        if (matches(lookup, index))
            return true;
        index = symbols->chains.items[index];
    }
    return false;
}

bool elf_provides(const struct elf_file *file, const struct elf_import *import,
                  enum elf_lookup_rules rules)
{
    const struct elf_symbols *symbols = file->symbols;
    if (!symbols || !symbols->buckets.count ||
        (symbols->is_gnu_hash && !passes_bloom_filter(file, import->hash)))
        return false;
    struct lookup lookup = {symbols, import, rules, 0};
    return (symbols->is_gnu_hash ? search_gnu_hash(&lookup) : search_sysv_hash(&lookup)) ||
           lookup.default_versions == 1;
}
