// `libs`: the files and folders that the user names.
#pragma once

#include "facts/survey.h"
#include "system/files.h"

struct targets_request {
    const struct files *files;
    strings environment;
    strings paths; // on this host
    bool wants_tree;
    const char *loaded_by; // the program that libraries are judged inside; NULL to infer it
};

void targets_survey(struct arena *arena, const struct targets_request *request,
                    struct survey *survey);
