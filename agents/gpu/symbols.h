// Fills a struct of function pointers from a library that was opened at run time.
#pragma once

#include <stddef.h>

struct import {
    const char *name;
    void *slot; // the address of a function pointer
};

// A function that the library lacks gets `missing`, so that callers see one more error code.
void symbols_bind(void *library, const struct import *symbols, size_t count, int (*missing)(void));
