// An ELF file as a loader sees it: through its program headers and PT_DYNAMIC.
// Strings point into the file's bytes, which must outlive the result.
#pragma once

#include "base/text.h"

struct elf_architecture {
    uint16_t machine;
    uint8_t bits;
    bool is_big_endian;
};

// The architectures whose loaders are modelled.
struct elf_machine {
    struct elf_architecture architecture;
    const char *musl_name;
    const char *glibc_interpreter;
    uint32_t cache_flags; // how ld.so.cache marks its libraries
    uint32_t copy_relocation, slot_relocation;
    uint32_t static_tls_relocation; // gives a variable's offset from the thread pointer
};

enum elf_role {
    ELF_NOT_ELF,
    ELF_UNLOADABLE, // a relocatable object, a core dump or separate debug information
    ELF_PROGRAM,
    ELF_LIBRARY,
};

enum { ELF_SMALL_PAGE = 4 << 10, ELF_LARGE_PAGE = 64 << 10 };

enum elf_need_kind { ELF_NEEDED, ELF_FILTER, ELF_AUXILIARY };

struct elf_need {
    const char *name;
    enum elf_need_kind kind;
};

struct elf_file {
    enum elf_role role;
    struct elf_architecture architecture;
    const struct elf_machine *machine; // NULL if it is not modelled; nothing below is then read
    const char *defect;                // why no loader can use it
    const char *header_defect;         // why glibc refuses it, where the kernel and musl do not
    const char *interpreter, *soname, *rpath, *runpath;
    const char *build_id;
    VEC(struct elf_need) needs;
    bool is_dynamic, is_position_dependent, is_pie;
    bool binds_now, skips_default_path, refuses_dlopen;
    bool needs_executable_stack, names_audit_library;
    // The largest page, up to ELF_LARGE_PAGE, that its segments are laid out for, and that they
    // state.
    uint64_t fitting_page, stated_page;
    uint64_t tls_size, tls_alignment;
    int x86_level;          // the x86-64-vN that it declares that it needs, or 0
    uint32_t oldest_kernel; // that it declares that it runs on, as 0xAABBCC for A.B.C; or 0
    struct elf_symbols *symbols;
};

struct elf_file *elf_file_read(struct arena *arena, struct bytes content);

bool elf_architecture_equal(struct elf_architecture a, struct elf_architecture b);
const char *elf_architecture_name(struct arena *arena, struct elf_architecture architecture);
// NULL if it is not modelled.
const struct elf_machine *elf_machine_of(uint16_t number);
