// Edits in words, and as shell commands.
#pragma once

#include "facts/loading.h"

const char *wording_of_edits(struct arena *arena, edits list);
// Why a file that has the right name will not do, given the fault that it leads to.
const char *wording_of_obstacle(struct arena *arena, const struct fault *fault);
// The command that makes an edit to a file; NULL for an edit to the command line.
const char *wording_of_file_change(struct arena *arena, struct edit edit);
