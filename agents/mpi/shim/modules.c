// Which loaded file holds an address. Unlike dladdr, this does not wait for a dlopen in progress.
#include "shim/shim.h"

#include <link.h>
#include <string.h>

struct search {
    uintptr_t address;
    struct module *module;
};

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

static void find_build_id(const unsigned char *notes, size_t size, struct module *module)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = at + sizeof *note + padded(note->n_namesz);
        at = value + padded(note->n_descsz);
        if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU") {
            module->build_id = notes + value;
            module->build_id_size = note->n_descsz;
        }
    }
}

static int look_in(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct search *search = context;
    const ElfW(Phdr) *end = info->dlpi_phdr + info->dlpi_phnum;
    bool is_inside = false;
    (void)size;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < end; part++)
        is_inside |= part->p_type == PT_LOAD &&
                     search->address - (info->dlpi_addr + part->p_vaddr) < part->p_memsz;
    if (!is_inside)
        return 0;
    *search->module = (struct module){info->dlpi_name, info->dlpi_addr};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < end; part++)
        if (part->p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            find_build_id((const void *)(info->dlpi_addr + part->p_vaddr), part->p_memsz,
                          search->module);
    return 1;
}

bool shim_module_at(const void *address, struct module *module)
{
    return dl_iterate_phdr(look_in, &(struct search){(uintptr_t)address, module});
}
