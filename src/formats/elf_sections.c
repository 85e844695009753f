#include "formats/elf_sections.h"

#include <gelf.h>

struct bytes elf_section_named(struct bytes content, const char *name)
{
    struct bytes found = {0};
    Elf *elf = elf_memory((char *)content.data, content.size);
    GElf_Shdr header;
    size_t names_index;
    if (elf && elf_getshdrstrndx(elf, &names_index) == 0 &&
        gelf_getshdr(elf_getscn(elf, names_index), &header)) {
        struct bytes names = bytes_slice(content, header.sh_offset, header.sh_size);
        for (Elf_Scn *section = NULL; !found.size && (section = elf_nextscn(elf, section));) {
            const char *own =
                gelf_getshdr(section, &header) ? bytes_string(names, header.sh_name) : NULL;
            if (own && strcmp(own, name) == 0 && header.sh_type != SHT_NOBITS)
                found = bytes_slice(content, header.sh_offset, header.sh_size);
        }
    }
    elf_end(elf);
    return found;
}
