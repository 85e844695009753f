// What the driver can say of a pointer, a stream or a kernel. None of it makes a context or waits.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum memory_kind { MEMORY_UNKNOWN, MEMORY_PINNED, MEMORY_MANAGED, MEMORY_ON_CARD };

struct memory {
    enum memory_kind kind;
    uintptr_t start;
    size_t size;      // of its allocation
    bool copies_wait; // every blocking copy of it has ended when it returns
};

enum { MOST_PARAMETERS = 32, KERNEL_NAME = 96 };

struct signature {
    const void *kernel;
    int count; // -1 if the parameters are not known
    uint16_t sizes[MOST_PARAMETERS];
    uint32_t read_only; // a bit for each pointer to const
    char name[KERNEL_NAME];
};

void pending_driver_open(void);
struct memory memory_at(uintptr_t address);
bool stream_is_blocking(uintptr_t stream);
// Valid until the next call.
const struct signature *signature_of(const void *kernel, const char *symbol);
// For when code is unloaded, and its handles may come back as others'.
void signatures_forget(void);
