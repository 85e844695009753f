// For the files behind `libs`: checking one target after another, within bounded memory.
#pragma once

#include "inspect/subject.h"
#include "inspect/targets.h"

struct walker {
    struct arena *arena;
    const struct targets_request *request;
    struct survey *survey;
    const struct files *files;
    struct mender mender;
    const char *loaded_by;
    struct map noted_gaps;
};

// Starts again with nothing read, and no archive open.
void walker_renew(struct walker *walker);

// Copies the texts. A folder may have as many gaps as files.
void walker_note_gap(struct walker *walker, const char *what, const char *why);

// Completes the subject, diagnoses it, and keeps what the report needs.
void walker_check(struct walker *walker, struct subject subject);
void walker_conclude(struct walker *walker, struct loading *facts, bool is_named);
void walker_keep(struct walker *walker, struct loading *facts, bool keeps_objects);

// In packages.c. `root` is the folder, or the archive's path with "!" after it.
void walker_check_site(struct walker *walker, const char *root, const char *name, bool is_named);
void walker_check_jar(struct walker *walker, const char *root, const char *name, bool is_named);

// In windows_targets.c. Returns why a named file cannot be read, or NULL.
const char *walker_check_pe(struct walker *walker, const char *path, const char *name,
                            bool is_named);
// These return false if there is nothing for Windows to judge in it.
bool walker_check_windows_site(struct walker *walker, const char *root, const char *name,
                               bool is_named);
bool walker_check_windows_jar(struct walker *walker, const char *root, const char *name,
                              bool is_named);
