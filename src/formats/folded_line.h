// A line in lower case, in which many words are looked for and few are found.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { FOLDED_PAIRS = 1024 };

struct folded_line {
    char *text;                  // the owner gives it room
    bool has_pair[FOLDED_PAIRS]; // by a hash of each two neighbouring bytes
};

void folded_line_set(struct folded_line *line, const char *text, size_t length);

// False only if `word`, which is in lower case, is not in it. Most such words fail in a few bytes.
bool folded_line_may_have(const struct folded_line *line, const char *word);
