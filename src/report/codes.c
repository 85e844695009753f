#include "report/codes.h"

#include <string.h>

const struct code_entry code_entries[CODE_COUNT] = {
#define CODE(identifier, name, title, page) {name, title, page},
#include "report/codes.def"
#undef CODE
};

const struct code_entry *code_named(const char *name)
{
    for (int code = 0; code < CODE_COUNT; code++)
        if (strcmp(code_entries[code].name, name) == 0)
            return &code_entries[code];
    return NULL;
}
