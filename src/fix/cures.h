// What the mender needs to know about one kind of loader.
#pragma once

#include "fix/proposals.h"

struct cures {
    void (*find_copies)(struct treatment *treatment, const struct loading *facts,
                        struct fault *fault);
    proposals (*propose)(struct treatment *treatment, const struct loading *facts,
                         struct fault *fault);
    bool (*is_same_file)(const struct treatment *treatment, const char *a, const char *b);
    // These may be NULL.
    proposals (*propose_forwarding)(struct treatment *treatment, const struct loading *facts,
                                    const struct fault *fault);
    const char *(*is_unsafe)(struct treatment *treatment, const char *path);
};

extern const struct cures elf_cures;
