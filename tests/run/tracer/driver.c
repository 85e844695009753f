// A stand-in for libcuda.so.1, with two cards.
#include "stand_in.h"

#include <dlfcn.h>
#include <stdlib.h>

struct tool tool;
static _Atomic int has_context[2];

int cuInit(unsigned flags)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    if (library)
        ((int (*)(void))dlsym(library, "InitializeInjection"))();
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = getenv("DRIVER_VERSION") ? atoi(getenv("DRIVER_VERSION")) : 13000;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 2;
    return 0;
}

int cuDeviceGetUuid(uint8_t *uuid, int device)
{
    for (int i = 0; i < 16; i++)
        uuid[i] = (uint8_t)(16 * device + i);
    return 0;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active)
{
    *is_active = has_context[device];
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    has_context[device] = 1;
    if (tool.resource)
        tool.resource(RESOURCE_CONTEXT_CREATED, NULL);
    return 0;
}
