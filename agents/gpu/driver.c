#include "driver.h"

#include "base/arena.h"
#include "symbols.h"

#include <dlfcn.h>
#include <link.h>

struct driver driver;
static void *opened;

static int lacks_symbol(void)
{
    return DRIVER_SYMBOL_NOT_FOUND;
}

const char *driver_open(const char *library)
{
    static const struct import symbols[] = {
#define DRIVER_CALL(name, symbol, ...) {#symbol, (void *)&driver.name},
#include "driver.def"
#undef DRIVER_CALL
    };
    opened = dlopen(library, RTLD_NOW);
    if (!opened)
        return dlerror();
    symbols_bind(opened, symbols, COUNT_OF(symbols), lacks_symbol);
    return NULL;
}

const char *driver_path(void)
{
    struct link_map *map = NULL;
    return opened && dlinfo(opened, RTLD_DI_LINKMAP, (void *)&map) == 0 ? map->l_name : NULL;
}

const char *driver_error_name(int result)
{
    const char *name = NULL;
    return driver.error_name(result, &name) == 0 && name ? name : "an error without a name";
}

int driver_attribute(int card, enum device_attribute attribute)
{
    int value = 0;
    return driver.device_attribute(&value, (int)attribute, card) == 0 ? value : 0;
}
