// What a running Windows says about itself, mostly in its registry.
#pragma once

#include "base/text.h"

// Paths are as Windows spells them.
struct windows_host {
    const char *system_root;
    strings known_dlls;
    bool searches_directory_early; // SafeDllSearchMode is off
    const char *saved_path;        // the PATH that a new terminal would get
    strings toolkits;              // where CUDA toolkits are installed
};

// NULL on any other system.
const struct windows_host *windows_host_read(struct arena *arena);
