// What one program of a running rank asked its loader for. It never leaves the host.
#pragma once

#include "facts/loading.h"

// A dlopen of something that was not yet loaded.
struct load_attempt {
    const char *name, *directory;
    const char *opener; // empty for the program
    const char *path;   // of the file that was mapped for it, if any
    bool is_undone;     // that file is gone again: it failed to link, or was closed at once
    int64_t words_at;   // how much the rank had written to standard error
};

struct load_history {
    const char *program, *directory;
    strings variables;
    VEC(struct load_attempt) attempts;
    bool has_started, has_cuda;
    bool has_stub_driver; // judging by its folder
};

bool attempt_may_have_failed(const struct load_attempt *attempt);
// "libcuda" for /usr/lib/libcuda.so.1.
const char *library_stem(struct arena *arena, const char *path);
