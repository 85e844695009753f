// What the stand-ins for the driver and for CUPTI know of each other. CI has no card: the work is
// made up, and so are its times.
#pragma once

#include "cupti.h"

struct tool {
    void (*call)(const char *function, const void *parameters, long nanoseconds);
    void (*resource)(uint32_t id, const struct cupti_module *module);
    void (*record)(const void *record, size_t size);
};

// In the driver. CUPTI fills it in.
extern struct tool tool;

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
