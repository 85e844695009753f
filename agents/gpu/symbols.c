#include "symbols.h"

#include <dlfcn.h>
#include <string.h>

void symbols_bind(void *library, const struct import *symbols, size_t count, int (*missing)(void))
{
    for (size_t i = 0; i < count; i++) {
        void *address = library ? dlsym(library, symbols[i].name) : NULL;
        if (!address)
            address = (void *)missing;
        memcpy(symbols[i].slot, &address, sizeof address);
    }
}
