// One command or file on this host, followed through wrappers and scripts to what finally loads.
#pragma once

#include "fix/mender.h"
#include "inspect/cuda.h"
#include "launch/command.h"

struct subject {
    struct store *store;
    const struct files *files;
    strings environment;
    struct command command;
    bool lists_hidden;

    // In place of a command.
    const char *file; // a program, library or script; or the root of a jar or of Python packages
    const char *name; // as the user knows it
    bool is_named;    // by the user, and not just met in a folder
    const char *loaded_by;
    const char *package; // in that root; "" for a lone extension
    strings members;     // the package's extensions, or the jar's natives
    const char *like;    // a sound one of them

    // How the first word is started.
    const char *search_path; // searched before PATH
    bool searches_directory, has_shell_fallback;
    bool is_typed_in_shell; // so `time` may be a keyword

    // Opens what the program is known to have opened, in place of reading its arguments.
    void (*follow)(const void *context, struct process *process);
    const void *follow_context;

    const char *agent;             // to try wrappers on; NULL leaves them untried
    struct driver_answers *driver; // NULL leaves the driver unasked
    double deadline;
};

// Faults that may stem from jobdoctor's own failure to unpack an archive give way to a gap.
void subject_excuse_unpacking(struct arena *arena, const struct files *files,
                              struct loading *facts);

struct loading *subject_inspect(struct arena *arena, const struct subject *subject);

// The same, with remedies for any faults.
struct loading *subject_diagnose(struct arena *arena, const struct subject *subject,
                                 struct mender *mender);
