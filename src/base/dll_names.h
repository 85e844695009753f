// What a DLL's name says about where it comes from. Letter case never matters.
#pragma once

#include "base/text.h"

enum dll_supplier {
    DLL_UNKNOWN,
    DLL_API_SET, // not a file: the loader maps the name to one of Windows' own DLLs
    DLL_KNOWN,   // Windows' own, and always taken from the system folder
    DLL_WINDOWS, // Windows' own, but searched for like any other
    DLL_VISUAL_C,
    DLL_DRIVER,
    DLL_TOOLKIT,
    DLL_CUDNN,
};

// With ASCII letters in lower case.
const char *dll_folded(struct arena *arena, const char *name) NEVER_NULL;
enum dll_supplier dll_supplier_of(struct arena *arena, const char *name);
// What the releases of one DLL have in common: "cudart" for cudart32_32_16.dll.
const char *dll_family(struct arena *arena, const char *name) NEVER_NULL;
// The CUDA release that the name stands for, as "3.2" or "12"; NULL if it does not say.
const char *dll_cuda_release(struct arena *arena, const char *name);
// The vendor's package that has the DLL, or NULL.
const char *dll_package(struct arena *arena, const char *name);
