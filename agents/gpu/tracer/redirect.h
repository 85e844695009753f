// Puts other functions in the place of some of a library that is already loaded.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct redirection {
    const char *name;
    void *stand_in;      // NULL takes the function away
    void *real, *symbol; // filled in; NULL if the library has no such function
};

// Changes the library's symbols, for dlsym and for whatever is bound later, and each import that is
// already bound. The library's calls to itself stay as they are. False if that cannot be done.
bool redirect(void *library, struct redirection *items, size_t count);

// Whether a loaded file has a symbol whose name holds `name`, and none that holds `but_not`.
bool a_file_imports(const char *name, const char *but_not);
