// A PE32 or PE32+ file as the Windows loader sees it.
// Strings point into the file's bytes, which must outlive the result.
#pragma once

#include "base/text.h"

enum { PE_X86 = 0x14c, PE_X64 = 0x8664, PE_ARM64 = 0xaa64 };

struct pe_import {
    const char *name; // NULL for an import by ordinal
    uint16_t number;  // the ordinal, or a hint at the name's place in the export table
};

struct pe_need {
    const char *name;
    bool is_delayed;
    VEC(struct pe_import) imports;
};

struct pe_file {
    const char *defect; // why no loader can use it; the rest may then be incomplete
    uint16_t machine;
    bool is_library;
    bool is_managed; // .NET code, which may run with either word size
    bool is_of_wine; // one of Wine's own DLLs
    VEC(struct pe_need) needs;

    struct bytes content, sections, export_table;
    uint32_t header_size, resources_at, exports_at, exports_size, first_ordinal;
    struct bytes addresses, names, name_ordinals; // the three export tables
};

struct pe_export {
    bool exists;
    const char *forwarder; // "DLL.name" or "DLL.#ordinal", if another DLL has the code
};

static inline bool pe_is_meant(struct bytes content)
{
    return bytes_start_with(content, "MZ");
}

const struct pe_file *pe_file_read(struct arena *arena, struct bytes content);
// The bytes from an address in the loaded image to the end of its section; empty if there are none.
struct bytes pe_at(const struct pe_file *file, uint64_t address);
struct pe_export pe_find_export(const struct pe_file *file, struct pe_import import);
// From a name, or from "#" and an ordinal.
struct pe_import pe_import_spelled(const char *text);
bool pe_exports_prefix(const struct pe_file *file, const char *prefix);
// "32-bit x86"
const char *pe_machine_name(struct arena *arena, uint16_t machine);
