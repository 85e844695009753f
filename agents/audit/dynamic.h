// The dynamic section of an object that the loader has mapped.
#pragma once

#include <link.h>

static inline ElfW(Xword) dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The loader relocates some of these addresses in place.
static inline const void *dynamic_table(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Addr) address = dynamic_value(object, tag);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (const void *)(address < object->l_addr ? address + object->l_addr : address);
}
