// The imports and library loads in Python source, found without running it.
#pragma once

#include "base/text.h"

// In order of falling certainty.
enum python_reach {
    PYTHON_ALWAYS,   // it runs when the module does, and a failure is not survived
    PYTHON_MAYBE,    // under a condition
    PYTHON_LATER,    // in a function
    PYTHON_OPTIONAL, // its failure is caught
    PYTHON_NEVER,    // it is for type checkers, or for when the module is the program
};

struct python_statement {
    enum python_reach reach;
    int line;
    const char *library; // the literal given to ctypes.CDLL; NULL for an import
    bool is_global;      // RTLD_GLOBAL
    const char *module;  // with its leading dots
    strings names;       // those after `from MODULE import`
};

struct python_source {
    VEC(struct python_statement) statements;
    bool loads_libraries;  // by any means, literal or not
    bool sets_open_flags;  // sys.setdlopenflags
    bool changes_path;     // sys.path
    strings library_stems; // "libfoo", from its strings, if it loads libraries
};

// `is_main` says whether `if __name__ == "__main__"` holds.
struct python_source python_source_read(struct arena *arena, struct bytes content, bool is_main);
