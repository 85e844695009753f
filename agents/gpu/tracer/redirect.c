#include "redirect.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as integers

struct changes {
    struct redirection *items;
    size_t count;
    uintptr_t lowest, highest; // of the real functions
    bool has_failed;
};

// -1 if the address is not in this file.
static int protection_at(const struct dl_phdr_info *file, uintptr_t address)
{
    const uintptr_t page_mask = -(uintptr_t)getpagesize();
    int protection = -1;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++) {
        const uintptr_t start = file->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type == PT_GNU_RELRO && address >= (start & page_mask) &&
            address < (end & page_mask))
            return PROT_READ;
        if (part->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) |
                         (part->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static bool overwrite(const struct dl_phdr_info *file, ElfW(Addr) * slot, uintptr_t value)
{
    const int protection = protection_at(file, (uintptr_t)slot);
    void *page = (void *)((uintptr_t)slot & -(uintptr_t)getpagesize());
    if (protection < 0 || mprotect(page, 1, protection | PROT_WRITE))
        return false;
    *slot = value;
    mprotect(page, 1, protection);
    return true;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *file, ElfW(Sxword) tag)
{
    for (int i = 0; i < file->dlpi_phnum; i++)
        if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (void *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
                 entry->d_tag; entry++)
                if (entry->d_tag == tag)
                    return entry->d_un.d_val;
    return 0;
}

// The loader has added the base, unless the dynamic section is read-only.
static const void *dynamic_table(const struct dl_phdr_info *file, ElfW(Sxword) tag)
{
    const uintptr_t address = dynamic_value(file, tag);
    return (void *)(address && address < file->dlpi_addr ? address + file->dlpi_addr : address);
}

static void rebind(const struct dl_phdr_info *file, struct changes *changes, ElfW(Sxword) table_tag,
                   size_t first, ElfW(Sxword) size_tag)
{
    const ElfW(Rela) *table = dynamic_table(file, table_tag);
    const size_t count = table ? dynamic_value(file, size_tag) / sizeof *table : 0;
    for (size_t i = first; i < count; i++) {
        ElfW(Addr) *slot = (void *)(file->dlpi_addr + table[i].r_offset);
        if (!ELF64_R_SYM(table[i].r_info) || *slot < changes->lowest || *slot > changes->highest)
            continue;
        for (size_t k = 0; k < changes->count; k++)
            if (changes->items[k].real && *slot == (uintptr_t)changes->items[k].real)
                changes->has_failed |=
                    !overwrite(file, slot, (uintptr_t)changes->items[k].stand_in);
    }
}

static int change_file(struct dl_phdr_info *file, size_t size, void *context)
{
    struct changes *changes = context;
    bool is_library = false;
    (void)size;
    for (struct redirection *item = changes->items; item < changes->items + changes->count;
         item++) {
        if (item->real && protection_at(file, (uintptr_t)item->real) >= 0) {
            is_library = true;
            changes->has_failed |=
                !overwrite(file, &((ElfW(Sym) *)item->symbol)->st_value,
                           item->stand_in ? (uintptr_t)item->stand_in - file->dlpi_addr : 0);
        }
    }
    if (!is_library) {
        rebind(file, changes, DT_JMPREL, 0, DT_PLTRELSZ);
        rebind(file, changes, DT_RELA, dynamic_value(file, DT_RELACOUNT), DT_RELASZ);
    }
    return 0;
}

// NOLINTEND(performance-no-int-to-ptr)

// musl lacks it, and the shim must not keep a musl program from starting.
#pragma weak dladdr1

bool redirect(void *library, struct redirection *items, size_t count)
{
    if (!dladdr1)
        return false;
    struct changes changes = {items, count, UINTPTR_MAX};
    for (struct redirection *item = items; item < items + count; item++) {
        Dl_info found;
        item->real = dlsym(library, item->name);
        if (item->real && (!dladdr1(item->real, &found, &item->symbol, RTLD_DL_SYMENT) ||
                           !item->symbol || strcmp(found.dli_sname, item->name) != 0))
            return false;
        const uintptr_t real = (uintptr_t)item->real;
        changes.lowest = real && real < changes.lowest ? real : changes.lowest;
        changes.highest = real > changes.highest ? real : changes.highest;
    }
    dlerror();
    dl_iterate_phdr(change_file, &changes);
    return !changes.has_failed;
}

static int check_names(struct dl_phdr_info *file, size_t size, void *context)
{
    const char *const *wanted = context, *names = dynamic_table(file, DT_STRTAB);
    size = names ? dynamic_value(file, DT_STRSZ) : 0;
    return size && memmem(names, size, wanted[0], strlen(wanted[0])) &&
           !memmem(names, size, wanted[1], strlen(wanted[1]));
}

bool a_file_imports(const char *name, const char *but_not)
{
    return dl_iterate_phdr(check_names, (const char *[]){name, but_not});
}
