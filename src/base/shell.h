// Words as a POSIX shell reads them.
#pragma once

#include "base/text.h"

// Printable text that a shell reads back as exactly this one word.
const char *shell_quote(struct arena *arena, const char *word);

// Splits at blanks, honouring quotes and backslashes, and stops at a word that starts with '#'.
// Nothing is expanded.
strings shell_split(struct arena *arena, const char *line);
