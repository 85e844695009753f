// The mender's ideas for Windows, and the lines for cmd and PowerShell that carry them out.
#pragma once

#include "fix/cures.h"

extern const struct cures windows_cures;

// The command's words once the edits are made.
strings windows_edit_words(struct arena *arena, strings words, edits list);
// Completes each remedy. With no `words`, there is no job to start. `assignments` come first.
void windows_write_lines(struct arena *arena, struct loading *facts, strings assignments,
                         strings words);
