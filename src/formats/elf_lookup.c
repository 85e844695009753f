#include "formats/elf_tables.h"

#include <limits.h>

struct lookup {
    const struct elf_symbols *symbols;
    const struct elf_import *import;
    enum elf_lookup_rules rules;
    GElf_Sym found;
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
    lookup->found = symbol;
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
    size_t steps = symbols->chains.count < LONGEST_CHAIN ? symbols->chains.count : LONGEST_CHAIN;
    while (index && index < symbols->chains.count && steps--) {
        if (matches(lookup, index))
            return true;
        index = symbols->chains.items[index];
    }
    return false;
}

static bool search(const struct elf_file *file, struct lookup *lookup)
{
    const struct elf_symbols *symbols = file->symbols;
    if (!symbols || !symbols->buckets.count ||
        (symbols->is_gnu_hash && !passes_bloom_filter(file, lookup->import->hash)))
        return false;
    return (symbols->is_gnu_hash ? search_gnu_hash(lookup) : search_sysv_hash(lookup)) ||
           lookup->default_versions == 1;
}

bool elf_provides(const struct elf_file *file, const struct elf_import *import,
                  enum elf_lookup_rules rules)
{
    return search(file, &(struct lookup){file->symbols, import, rules});
}

static bool find_export(const struct elf_file *file, const char *name, GElf_Sym *symbol)
{
    struct elf_import import = elf_import_named(name);
    struct lookup lookup = {file->symbols, &import, ELF_GLIBC_LOOKUP};
    import.is_called = true;
    bool is_found = search(file, &lookup);
    *symbol = lookup.found;
    return is_found;
}

bool elf_exports(const struct elf_file *file, const char *name)
{
    return find_export(file, name, &(GElf_Sym){0});
}

bool elf_exports_prefix(const struct elf_file *file, const char *prefix)
{
    struct bytes rest = file->symbols ? file->symbols->layout->names : (struct bytes){0};
    for (; (rest = bytes_find(rest, prefix)).size; rest = bytes_from(rest, 1))
        if (elf_exports(file, (const char *)rest.data))
            return true;
    return false;
}

struct bytes elf_function_start(const struct elf_file *file, const char *name, size_t size)
{
    GElf_Sym symbol;
    Elf_Data *code =
        find_export(file, name, &symbol)
            ? elf_layout_table(file->symbols->layout, symbol.st_value, size, ELF_T_BYTE)
            : NULL;
    return code ? (struct bytes){code->d_buf, code->d_size} : (struct bytes){0};
}

bool elf_mentions_symbol(const struct elf_file *file, const char *name)
{
    return file->symbols && bytes_hold_string(file->symbols->layout->names, name);
}
