#include "pending_driver.h"

#include "../symbols.h"
#include "tracer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNATURE_BITS = 10, INVALID_VALUE = 1 };

typedef int parameter_query(const void *kernel, size_t index, size_t *offset, size_t *size);

static struct {
    int (*attributes)(unsigned count, const int *attributes, void **values, uintptr_t address);
    int (*stream_flags)(uintptr_t stream, unsigned *flags);
    parameter_query *of_function, *of_kernel;
} driver;

static char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);
static struct signature signatures[1 << SIGNATURE_BITS];

static int missing(void)
{
    return -1;
}

void pending_driver_open(void)
{
    const struct import symbols[] = {{"cuPointerGetAttributes", &driver.attributes},
                                     {"cuStreamGetFlags", &driver.stream_flags},
                                     {"cuFuncGetParamInfo", &driver.of_function},
                                     {"cuKernelGetParamInfo", &driver.of_kernel}};
    symbols_bind(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), symbols,
                 sizeof symbols / sizeof *symbols, missing);
    // A program with C++ kernels usually has it. Without it, no pointer is known to be const.
    void *cpp = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    demangle = cpp ? dlsym(cpp, "__cxa_demangle") : NULL;
    dlerror();
}

struct memory memory_at(uintptr_t address)
{
    enum { TYPE = 2, SYNC_MEMOPS = 6, IS_MANAGED = 8, RANGE_START = 11, RANGE_SIZE = 12, HOST = 1 };
    static const int asked[] = {TYPE, SYNC_MEMOPS, IS_MANAGED, RANGE_START, RANGE_SIZE};
    struct memory memory = {0};
    unsigned type = 0, waits = 0, is_managed = 0;
    void *values[] = {&type, &waits, &is_managed, &memory.start, &memory.size};
    if (driver.attributes(sizeof asked / sizeof *asked, asked, values, address) || !type)
        return (struct memory){MEMORY_UNKNOWN};
    memory.kind = is_managed ? MEMORY_MANAGED : type == HOST ? MEMORY_PINNED : MEMORY_ON_CARD;
    memory.copies_wait = waits;
    return memory;
}

bool stream_is_blocking(uintptr_t stream)
{
    enum { NON_BLOCKING = 1 };
    unsigned flags = 0;
    return driver.stream_flags(stream, &flags) || !(flags & NON_BLOCKING);
}

// From the end of "void scale<float>(float const*, float*)", where the parameters are.
static void read_declaration(struct signature *signature, const char *text)
{
    const char *at = text + strlen(text), *end = at - 1;
    int index = signature->count - 1, depth = 0;
    while (at-- > text) {
        depth += (*at == ')' || *at == '>') - (*at == '(' || *at == '<');
        if (depth > 1 || (depth == 1 && *at != ','))
            continue;
        const char *star = memrchr(at, '*', (size_t)(end > at ? end - at : 0));
        if (index >= 0 && index < MOST_PARAMETERS && star && star - at > 5 &&
            !strncmp(star - 5, "const", 5))
            signature->read_only |= 1U << index;
        index--;
        end = at;
        if (!depth)
            break;
    }
    if (at > text)
        snprintf(signature->name, sizeof signature->name, "%.*s", (int)(at - text), text);
}

static void read_name(struct signature *signature, const char *symbol)
{
    char *declaration =
        demangle && !strncmp(symbol, "_Z", 2) ? demangle(symbol, NULL, NULL, NULL) : NULL;
    snprintf(signature->name, sizeof signature->name, "%s", symbol);
    if (declaration)
        read_declaration(signature, declaration);
    free(declaration);
}

// The driver tells their number only by refusing the index after the last.
static bool read_parameters(struct signature *signature, parameter_query *query)
{
    size_t offset, size;
    int error;
    for (signature->count = 0;
         !(error = query(signature->kernel, (size_t)signature->count, &offset, &size));
         signature->count++) {
        if (signature->count == MOST_PARAMETERS)
            return false;
        signature->sizes[signature->count] = (uint16_t)size;
    }
    return error == INVALID_VALUE && signature->count;
}

const struct signature *signature_of(const void *kernel, const char *symbol)
{
    struct signature *signature = &signatures[scatter((uintptr_t)kernel, SIGNATURE_BITS)];
    if (signature->kernel == kernel)
        return signature;
    *signature = (struct signature){kernel};
    if (!read_parameters(signature, driver.of_function) &&
        !read_parameters(signature, driver.of_kernel))
        signature->count = -1;
    read_name(signature, symbol ? symbol : "a kernel");
    return signature;
}

void signatures_forget(void)
{
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (signatures[i].kernel)
            signatures[i].kernel = NULL;
}
