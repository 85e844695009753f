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
};

// Starts again with nothing read, and no archive open.
void walker_renew(struct walker *walker);

// Completes the subject, diagnoses it, and keeps what the report needs.
void walker_check(struct walker *walker, struct subject subject);
void walker_keep(struct walker *walker, struct loading *facts, bool keeps_objects);

// In packages.c. `root` is the folder, or the archive's path with "!" after it.
void walker_check_site(struct walker *walker, const char *root, const char *name, bool is_named);
void walker_check_jar(struct walker *walker, const char *root, const char *name, bool is_named);
