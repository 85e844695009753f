// With any audit library, glibc fixes the size of static TLS before it has seen the program's
// libraries. They then take the small reserve that is meant for dlopen, and a program that links
// jemalloc, for one, does not start.
#include "static_tls.h"

#include "bare.h"
#include "dynamic.h"
#include "facts/load_journal.h"

#include <fcntl.h>

static size_t tls_size(const char *path)
{
    enum { MOST_SEGMENTS = 32 };
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    const long file = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    header.e_phoff = header.e_phnum = 0;
    KERNEL(pread64, file, &header, sizeof header, 0);
    const long size = KERNEL(pread64, file, segments, sizeof segments, header.e_phoff);
    KERNEL(close, file);
    for (long i = 0; i < header.e_phnum && i < size / (long)sizeof *segments; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the kernel filled it
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

// Those of the C, C++ and OpenGL libraries are left out: many use them, and they are small.
static bool uses_foreign_tls(const struct link_map *object)
{
    const ElfW(Rela) *relocations = dynamic_table(object, DT_RELA);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const size_t count = dynamic_value(object, DT_RELASZ) / sizeof *relocations;
    for (size_t i = dynamic_value(object, DT_RELACOUNT); i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = names + symbol->st_name;
        if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS && symbol->st_shndx == SHN_UNDEF &&
            !after(name, "_ZSt") && !after(name, "errno") && !after(name, "__h_errno") &&
            !after(name, "__resp") && !after(name, "__libc_") && !after(name, "_glapi_tls"))
            return true;
    }
    return false;
}

bool static_tls_fits(const struct link_map *object)
{
    static size_t surely_static, all;
    static bool any_may_be_static;
    const bool is_program = !object->l_prev;
    const bool is_static = is_program || (dynamic_value(object, DT_FLAGS) & DF_STATIC_TLS);
    any_may_be_static |= is_static && uses_foreign_tls(object);
    const size_t size = is_program ? 0 : tls_size(object->l_name);
    all += size;
    surely_static += is_static ? size : 0;
    return (any_may_be_static ? all : surely_static) <= JOURNAL_TLS_ALLOWANCE;
}
