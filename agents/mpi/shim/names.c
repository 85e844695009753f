#include "shim/shim.h"

#include <string.h>

bool module_is_among(const char *path, const char *prefixes)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    while (*prefixes) {
        size_t length = strcspn(prefixes, " ");
        if (strncmp(name, prefixes, length) == 0)
            return true;
        prefixes += length + (prefixes[length] == ' ');
    }
    return false;
}
