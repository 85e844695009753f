#include "system/windows_host.h"

const struct windows_host *windows_host_read(struct arena *arena)
{
    (void)arena;
    return NULL;
}
