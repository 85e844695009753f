#include "formats/pe_file.h"

#include <stdlib.h>

enum { EXPORTS = 0, IMPORTS = 1, RESOURCES = 2, DELAY_IMPORTS = 13, MANAGED_CODE = 14 };
enum { SECTION_SIZE = 40, IMPORT_SIZE = 20, DELAY_IMPORT_SIZE = 32 };
// Far above what real files have. They bound the work that a crafted one can cause.
enum {
    MOST_SECTIONS = 256,
    MOST_NEEDS = 4096,
    MOST_IMPORTS = 1 << 18,
    MOST_EXPORTS = 1 << 16,
    LONGEST_DLL_NAME = 260,
    LONGEST_SYMBOL = 8192,
};

struct reader {
    struct arena *arena;
    struct pe_file *file;
    struct bytes directories;
    size_t word_size, import_count;
    uint64_t image_base;
};

static uint32_t half_at(struct bytes bytes, uint64_t offset)
{
    return (uint32_t)bytes_number(bytes, offset, 2);
}

static uint32_t word_at(struct bytes bytes, uint64_t offset)
{
    if (!bytes.data || !bytes_hold(bytes, offset, 4))
        return 0;
    const unsigned char *at = bytes.data + offset; // spelled out, so that it becomes one load
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

struct bytes pe_at(const struct pe_file *file, uint64_t address)
{
    for (size_t at = 0; at < file->sections.size; at += SECTION_SIZE) {
        uint64_t start = word_at(file->sections, at + 12), size = word_at(file->sections, at + 16);
        if (address >= start && address - start < size)
            return bytes_from(bytes_slice(file->content, word_at(file->sections, at + 20), size),
                              address - start);
    }
    return address ? bytes_from(bytes_slice(file->content, 0, file->header_size), address)
                   : (struct bytes){0};
}

static const char *text_in(struct bytes bytes, size_t longest)
{
    return bytes_string(bytes.size > longest ? bytes_slice(bytes, 0, longest) : bytes, 0);
}

static uint32_t directory_at(const struct reader *reader, size_t index)
{
    return word_at(reader->directories, index * 8);
}

static const char *read_headers(struct reader *reader)
{
    struct pe_file *file = reader->file;
    if (!pe_is_meant(file->content))
        return file->content.size ? "it is not a Windows program or DLL" : "it is empty";
    struct bytes header = bytes_from(file->content, word_at(file->content, 0x3c));
    if (file->content.size < 0x40 || header.size < 24)
        return "it is truncated: its PE header is missing";
    if (word_at(header, 0) != 0x4550)
        return "it has no PE header: it is damaged, or for DOS or 16-bit Windows";
    uint32_t section_count = half_at(header, 6), optional_size = half_at(header, 20);
    struct bytes optional = bytes_slice(header, 24, optional_size);
    file->machine = (uint16_t)half_at(header, 4);
    file->is_library = half_at(header, 22) & 0x2000;
    file->is_of_wine = bytes_start_with(bytes_from(file->content, 0x40), "Wine ");
    if (section_count > MOST_SECTIONS)
        return "it claims an absurd number of sections (over 256)";
    file->sections =
        bytes_slice(header, 24 + (uint64_t)optional_size, (uint64_t)section_count * SECTION_SIZE);
    if (!file->sections.data)
        return "it is truncated in its headers";
    bool is_wide = half_at(optional, 0) == 0x20b;
    size_t fixed_size = is_wide ? 112 : 96;
    if (optional.size < fixed_size || (!is_wide && half_at(optional, 0) != 0x10b))
        return "its optional header is neither PE32 nor PE32+";
    reader->word_size = is_wide ? 8 : 4;
    reader->image_base = bytes_number(optional, is_wide ? 24 : 28, reader->word_size);
    reader->directories = bytes_from(optional, fixed_size);
    if (word_at(optional, fixed_size - 4) < reader->directories.size / 8)
        reader->directories.size = (size_t)word_at(optional, fixed_size - 4) * 8;
    file->header_size = word_at(optional, 60);
    for (size_t at = 0; at < file->sections.size; at += SECTION_SIZE) {
        uint32_t size = word_at(file->sections, at + 16);
        if (size && !bytes_hold(file->content, word_at(file->sections, at + 20), size))
            return "it is truncated: a section lies past its end";
    }
    return NULL;
}

// `base` is what the table's addresses count from.
static const char *read_need(struct reader *reader, uint64_t name_at, uint64_t table_at,
                             uint64_t base, bool is_delayed)
{
    struct pe_file *file = reader->file;
    const char *name = text_in(pe_at(file, name_at - base), LONGEST_DLL_NAME);
    if (!name || !*name)
        return "its import table names no readable DLL";
    if (file->needs.count == MOST_NEEDS)
        return "it imports an absurd number of DLLs (over 4,096)";
    struct pe_need *need = vec_add(reader->arena, &file->needs, name, is_delayed);
    struct bytes table = pe_at(file, table_at - base);
    size_t width = reader->word_size;
    if (!table.data)
        return "a list of its imports lies outside the file";
    for (uint64_t at = 0, entry; (entry = bytes_number(table, at, width)); at += width) {
        if (++reader->import_count > MOST_IMPORTS)
            return "it imports an absurd number of functions (over 262,144)";
        struct pe_import import = {NULL, (uint16_t)entry};
        if (!(entry >> (width * 8 - 1))) {
            struct bytes named = pe_at(file, entry - base);
            import = (struct pe_import){text_in(bytes_from(named, 2), LONGEST_SYMBOL),
                                        (uint16_t)half_at(named, 0)};
            if (!import.name)
                return "the name of one of its imports cannot be read";
        }
        vec_push(reader->arena, &need->imports, import);
    }
    return NULL;
}

static const char *read_imports(struct reader *reader)
{
    const char *defect = NULL;
    struct bytes table = pe_at(reader->file, directory_at(reader, IMPORTS));
    if (directory_at(reader, IMPORTS) && !table.data)
        return "its import table lies outside the file";
    for (size_t at = 0; !defect && word_at(table, at + 12) && word_at(table, at + 16);
         at += IMPORT_SIZE) {
        // Some linkers leave out the look-up table, and the address table then serves as both.
        uint32_t list = word_at(table, word_at(table, at) ? at : at + 16);
        defect = read_need(reader, word_at(table, at + 12), list, 0, false);
    }
    table = pe_at(reader->file, directory_at(reader, DELAY_IMPORTS));
    for (size_t at = 0; !defect && word_at(table, at + 4); at += DELAY_IMPORT_SIZE) {
        // Visual C++ 6 wrote absolute addresses here.
        uint64_t base = word_at(table, at) & 1 ? 0 : reader->image_base;
        defect = read_need(reader, word_at(table, at + 4), word_at(table, at + 16), base, true);
    }
    return defect;
}

static const char *read_exports(struct reader *reader)
{
    struct pe_file *file = reader->file;
    file->exports_at = directory_at(reader, EXPORTS);
    file->exports_size = word_at(reader->directories, EXPORTS * 8 + 4);
    if (!file->exports_at)
        return NULL;
    struct bytes table = file->export_table = pe_at(file, file->exports_at);
    uint64_t count = word_at(table, 20), named = word_at(table, 24);
    if (count > MOST_EXPORTS || named > MOST_IMPORTS)
        return "it claims an absurd number of exports (over 65,536)";
    file->first_ordinal = word_at(table, 16);
    file->addresses = bytes_slice(pe_at(file, word_at(table, 28)), 0, count * 4);
    file->names = bytes_slice(pe_at(file, word_at(table, 32)), 0, named * 4);
    file->name_ordinals = bytes_slice(pe_at(file, word_at(table, 36)), 0, named * 2);
    bool is_whole = table.size >= 40 && file->addresses.size == count * 4 &&
                    file->names.size == named * 4 && file->name_ordinals.size == named * 2;
    return is_whole ? NULL : "its export table lies outside the file";
}

const struct pe_file *pe_file_read(struct arena *arena, struct bytes content)
{
    struct pe_file *file = ARENA_NEW(arena, struct pe_file, .content = content);
    struct reader reader = {arena, file};
    if ((file->defect = read_headers(&reader)))
        return file;
    file->is_managed = directory_at(&reader, MANAGED_CODE);
    file->resources_at = directory_at(&reader, RESOURCES);
    if (!(file->defect = read_exports(&reader)))
        file->defect = read_imports(&reader);
    return file;
}

static struct bytes export_name(const struct pe_file *file, size_t index)
{
    uint32_t address = word_at(file->names, index * 4);
    // The names usually follow the table, which spares a walk through the sections.
    struct bytes near = bytes_from(file->export_table, (uint64_t)address - file->exports_at);
    return near.size ? near : pe_at(file, address);
}

// As strcmp, in one pass that stays inside the bytes.
static int compare_name(struct bytes stored, const char *name)
{
    size_t at = 0;
    while (at < stored.size && name[at] && stored.data[at] == (unsigned char)name[at])
        at++;
    return at < stored.size ? stored.data[at] - (unsigned char)name[at] : -1;
}

// Like the loader, this trusts the names to be sorted.
static size_t first_name_from(const struct pe_file *file, const char *name)
{
    size_t low = 0, high = file->names.size / 4;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_name(export_name(file, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct pe_export pe_find_export(const struct pe_file *file, struct pe_import import)
{
    uint64_t index = (uint32_t)(import.number - file->first_ordinal);
    if (import.name) {
        size_t place = import.number;
        if (compare_name(export_name(file, place), import.name))
            place = first_name_from(file, import.name);
        if (place >= file->names.size / 4 || compare_name(export_name(file, place), import.name))
            return (struct pe_export){0};
        index = half_at(file->name_ordinals, (uint64_t)place * 2);
    }
    uint32_t address = word_at(file->addresses, index * 4);
    if (!address || address < file->exports_at || address - file->exports_at >= file->exports_size)
        return (struct pe_export){address != 0};
    const char *forwarder = text_in(pe_at(file, address), LONGEST_SYMBOL);
    return (struct pe_export){forwarder && strchr(forwarder, '.'), forwarder};
}

struct pe_import pe_import_spelled(const char *text)
{
    return *text == '#' ? (struct pe_import){NULL, (uint16_t)strtoul(text + 1, NULL, 10)}
                        : (struct pe_import){text};
}

bool pe_exports_prefix(const struct pe_file *file, const char *prefix)
{
    return bytes_start_with(export_name(file, first_name_from(file, prefix)), prefix);
}

const char *pe_machine_name(struct arena *arena, uint16_t machine)
{
    return machine == PE_X86     ? "32-bit x86"
           : machine == PE_X64   ? "64-bit x86"
           : machine == PE_ARM64 ? "64-bit Arm"
                                 : text_format(arena, "machine type 0x%x", machine);
}
