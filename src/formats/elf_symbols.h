// The symbols and symbol versions that an ELF file defines and needs.
// A file with no dynamic section has none.
#pragma once

#include "formats/elf_file.h"

struct elf_version {
    const char *name;
    const char *library; // the needed name that should define it; NULL in a definition
    bool is_weak, is_hidden;
    uint32_t hash; // in a definition
};
typedef VEC(struct elf_version) elf_versions;

struct elf_import {
    const char *name;
    const struct elf_version *version; // NULL if any will do
    uint32_t hash;
    bool is_weak;   // it may stay undefined
    bool is_called; // through the procedure linkage table
    bool is_lazy;   // and only so: the loader may wait for the first call
};

// A cursor over the symbols that a file's relocations need from elsewhere.
struct elf_imports {
    const struct elf_file *file;
    VEC(uint8_t) uses; // by symbol index
    size_t next;
    const char *defect; // why they could not all be read
};

elf_versions elf_versions_needed(const struct elf_file *file);
// Includes the file's own name, as the loader's check does.
elf_versions elf_versions_defined(const struct elf_file *file);
bool elf_defines_version(const struct elf_file *file, const char *name);
bool elf_has_symbol_versions(const struct elf_file *file);

struct elf_imports elf_imports_begin(struct arena *arena, const struct elf_file *file);
bool elf_imports_next(struct elf_imports *imports, struct elf_import *import);
struct elf_import elf_import_named(const char *name);
// One of the file's own variables that it reaches at a fixed offset from the thread pointer (the
// initial-exec model): "" if it is not exported, NULL if there is none.
const char *elf_static_tls_variable(const struct elf_file *file);

// musl compares no versions, and knows neither indirect functions nor symbols at address 0.
enum elf_lookup_rules { ELF_GLIBC_LOOKUP, ELF_MUSL_LOOKUP };

// Whether the loader would bind the import to this file.
bool elf_provides(const struct elf_file *file, const struct elf_import *import,
                  enum elf_lookup_rules rules);

bool elf_exports(const struct elf_file *file, const char *name);
// Whether it defines any symbol whose name starts so. This reads all its names.
bool elf_exports_prefix(const struct elf_file *file, const char *prefix);
// The first bytes of an exported function's code; empty if there is none.
struct bytes elf_function_start(const struct elf_file *file, const char *name, size_t size);
// Whether a symbol's name ends so, among those defined or needed. Cheaper than reading imports.
bool elf_mentions_symbol(const struct elf_file *file, const char *name);
