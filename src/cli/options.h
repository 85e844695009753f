// jobdoctor's own command line.
#pragma once

#include "base/text.h"

enum action {
    ACTION_CHECK,
    ACTION_LIBS,
    ACTION_EXPLAIN,
    ACTION_SHOW,
    ACTION_AGENT,
    ACTION_HELP,
    ACTION_VERSION,
};

enum format { FORMAT_TEXT, FORMAT_JSON };

struct options {
    enum action action;
    enum format format;
    const char *output, *root;
    double timeout;
    bool is_strict, wants_tree;
    strings assignments, marks;
    strings operands;
};

extern const char options_help[];

// Returns what is wrong with the words, or NULL.
const char *options_read(struct arena *arena, strings words, struct options *options);
