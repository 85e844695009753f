#include "nvml.h"

#include "base/text.h"
#include "symbols.h"

#include <dlfcn.h>

enum { NVML_FUNCTION_NOT_FOUND = 13 };

struct nvml nvml;

static int lacks_symbol(void)
{
    return NVML_FUNCTION_NOT_FOUND;
}

const char *nvml_open(struct arena *arena)
{
    static const struct import symbols[] = {
#define NVML_CALL(name, symbol, ...) {#symbol, (void *)&nvml.name},
#include "nvml.def"
#undef NVML_CALL
    };
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    const char *error = library ? NULL : text_copy(arena, dlerror());
    symbols_bind(library, symbols, COUNT_OF(symbols), lacks_symbol);
    int result = nvml.init();
    return error || !result ? error
                            : text_format(arena, "NVML fails to start, with error %d", result);
}
