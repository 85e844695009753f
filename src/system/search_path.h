// Finding a program on PATH, as execvp does.
#pragma once

#include "system/files.h"

// The file that `word` names, on `search_path` if it has no slash. NULL if there is none.
// Like execvp, prefers an executable file to an earlier one that is not.
const char *search_path_find(struct arena *arena, const struct files *files,
                             const char *search_path, const char *word);
