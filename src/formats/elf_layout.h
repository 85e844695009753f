// For the ELF reader's own files: the tables that PT_DYNAMIC points at.
#pragma once

#include "formats/elf_file.h"

#include <gelf.h>

struct elf_layout {
    struct arena *arena;
    Elf *elf;
    struct bytes content;
    VEC(GElf_Phdr) segments;
    VEC(GElf_Dyn) dynamic;
    struct bytes names;
};

// The last value of a dynamic tag, or 0.
uint64_t elf_layout_tag(const struct elf_layout *layout, int64_t tag);
// The table at a virtual address, up to the end of its segment or `size` bytes. NULL if none.
Elf_Data *elf_layout_table(const struct elf_layout *layout, uint64_t address, uint64_t size,
                           Elf_Type type);
// NULL if the offset lies outside the string table.
const char *elf_layout_name(const struct elf_layout *layout, uint64_t offset);

// Sets file->symbols, or returns the defect.
const char *elf_symbols_read(const struct elf_layout *layout, struct elf_file *file);
