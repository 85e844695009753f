// jobdoctor's own command line.
#pragma once

#include "base/text.h"

enum status { STATUS_OK, STATUS_ERROR_FOUND, STATUS_USAGE, STATUS_UNANSWERED };
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_HTML };

struct options {
    const struct verb *verb;
    const char *version; // jobdoctor's own
    enum format format;
    const char *output;
    double timeout; // 0 unless given
    bool is_strict;
    strings own; // the verb's own options in the order given, as NAME=VALUE; a flag's value is ""
    strings operands;
};

// One of jobdoctor's commands.
struct verb {
    const char *name;
    const char *usage; // its lines in --help; NULL if it is for jobdoctor's own use
    const char
        *own_options;   // long names, each followed by '=' if it takes a value or '?' if it may
    bool takes_command; // its options end at the first operand
    int (*run)(struct arena *arena, const struct options *options);
};

// `verbs` ends with NULL. The first is the default; "help" and "version" must be among them.
// Returns what is wrong with the words, or NULL.
const char *options_read(struct arena *arena, const struct verb *const *verbs, strings words,
                         struct options *options);

// Every value that one of the verb's own options was given, and the last of them or NULL.
strings options_values(struct arena *arena, const struct options *options, const char *name);
const char *options_value(struct arena *arena, const struct options *options, const char *name);
