// The function that one of the shim's stands in for.
#pragma once

#include <dlfcn.h>

#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static typeof(name) *next_;                                                                \
        if (!__atomic_load_n(&next_, __ATOMIC_RELAXED))                                            \
            __atomic_store_n(&next_, dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                   \
        next_;                                                                                     \
    })
