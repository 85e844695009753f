// A Python installation: its version, and where it looks for modules.
#pragma once

#include "system/files.h"

struct python_flags {
    bool ignores_environment, skips_user_site, skips_site, skips_own_folder;
};

struct python_installation {
    const char *version; // "3.11"; NULL if the layout is not understood
    strings library;     // the standard library
    strings sites;       // site-packages and what .pth files add
};

// `program` is the interpreter as it was called, which decides the virtual environment.
struct python_installation python_locate(struct arena *arena, const struct files *files,
                                         strings environment, const char *program,
                                         struct python_flags flags);

// The site-packages folder that `path` lies in, or NULL.
const char *python_site_of(struct arena *arena, const char *path);
