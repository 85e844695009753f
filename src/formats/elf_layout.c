#include "formats/elf_layout.h"

uint64_t elf_layout_tag(const struct elf_layout *layout, int64_t tag)
{
    for (size_t i = layout->dynamic.count; i--;)
        if (layout->dynamic.items[i].d_tag == tag)
            return layout->dynamic.items[i].d_un.d_val;
    return 0;
}

// patchelf lets a table run on into the next segment, if that follows in the file as in memory.
static uint64_t size_with_followers(const struct elf_layout *layout, size_t index)
{
    const GElf_Phdr *first = &layout->segments.items[index];
    uint64_t size = first->p_filesz;
    for (const GElf_Phdr *next = first + 1;
         ++index < layout->segments.count && next->p_vaddr == first->p_vaddr + size &&
         next->p_offset == first->p_offset + size;
         next++)
        size += next->p_filesz;
    return size;
}

Elf_Data *elf_layout_table(const struct elf_layout *layout, uint64_t address, uint64_t size,
                           Elf_Type type)
{
    for (size_t i = layout->segments.count; address && i--;) {
        const GElf_Phdr *segment = &layout->segments.items[i];
        uint64_t into = address - segment->p_vaddr;
        if (address < segment->p_vaddr || into >= segment->p_filesz)
            continue;
        uint64_t left = size_with_followers(layout, i) - into;
        if (size > left)
            size = left;
        return elf_getdata_rawchunk(layout->elf, (int64_t)(segment->p_offset + into), size, type);
    }
    return NULL;
}

const char *elf_layout_name(const struct elf_layout *layout, uint64_t offset)
{
    return offset < layout->names.size ? (const char *)layout->names.data + offset : NULL;
}
