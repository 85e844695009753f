// Programs that adjust something and then run the rest of their command line: env, numactl, time.
#pragma once

#include "base/text.h"

struct wrapper {
    size_t length;   // its words, up to the command that it runs; 0 if the word is no wrapper
    bool can_refuse; // it depends on the host, and is harmless to try there
    bool is_env;
    bool is_loader; // ld.so itself
    bool is_glibc_loader;

    bool clears_environment;
    strings changes;           // NAME=VALUE sets, NAME alone removes
    const char *more_preloads; // after those of LD_PRELOAD
    const char *directory;
};

// Reads the wrapper at words[at]. `env -S` is split in place, so `words` may be replaced.
// Returns why it is unclear which word is the command, or NULL.
const char *wrapper_read(struct arena *arena, strings *words, size_t at, struct wrapper *wrapper);

strings wrapper_apply(struct arena *arena, const struct wrapper *wrapper, strings environment);
