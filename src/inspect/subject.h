// One command or file on this host, followed through wrappers and scripts to what finally loads.
#pragma once

#include "fix/mender.h"
#include "launch/command.h"

struct subject {
    struct store *store;
    const struct files *files;
    strings environment;
    struct command command;
    const char
        *file; // instead of a command: a program, library or script, which need not be executable
    const char *name; // of that file, as the user gave it
    bool lists_hidden;

    // How the first word is started.
    const char *search_path; // searched before PATH
    bool searches_directory, has_shell_fallback;
    bool is_typed_in_shell; // so `time` may be a keyword

    const char *agent; // to try wrappers on; NULL leaves them untried
    double deadline;
};

struct loading *subject_inspect(struct arena *arena, const struct subject *subject);

// The same, with remedies for any faults.
struct loading *subject_diagnose(struct arena *arena, const struct subject *subject,
                                 struct mender *mender);
