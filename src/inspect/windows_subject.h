// One Windows command, file or package, followed to what it loads.
#pragma once

#include "fix/mender.h"

enum windows_kind { WINDOWS_COMMAND, WINDOWS_FILE, WINDOWS_JAR, WINDOWS_PACKAGE };

struct windows_subject {
    enum windows_kind kind;
    const char *file; // the program or DLL; or the root of the jar or of the Python packages
    const char *name; // as the user knows it
    bool is_named;    // by the user, and not just met in a folder
    const char *package;
    strings natives; // of the jar or package
    strings words;   // of the command
    const char *loaded_by;
    bool lists_hidden;
};

// The facts, with remedies for any faults. The mender supplies the files and the environment.
struct loading *windows_subject_diagnose(struct arena *arena, const struct windows_subject *subject,
                                         struct mender *mender);
