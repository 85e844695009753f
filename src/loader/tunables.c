#include "loader/tunables.h"

#include "base/environment.h"

#include <stdlib.h>

const char *tunable_text(struct arena *arena, strings environment, const char *name)
{
    strings settings = text_words(arena, environment_get(environment, "GLIBC_TUNABLES"), ":");
    const char *value = NULL;
    vec_each (setting, settings) {
        const char *rest = text_after(*setting, name);
        if (rest && *rest == '=')
            value = rest + 1;
    }
    return value;
}

uint64_t tunable_number(struct arena *arena, strings environment, const char *name, uint64_t usual)
{
    const char *value = tunable_text(arena, environment, name);
    return value ? strtoull(value, NULL, 0) : usual;
}
