// Gathers the lines of a log that matched into remarks, in bounded memory.
#pragma once

#include "inspect/log_prefix.h"

struct log_line {
    int64_t number;
    int64_t worded_lines; // those up to it that are not blank
    const char *text;
    const struct folded_line *lower;
    struct log_prefix prefix;
    const struct wording *wording;
    struct wording_match match;
};

// The values of `environment`'s secret variables are kept out of the remarks.
struct remark_book *remark_book_create(struct arena *arena, size_t query_count,
                                       strings environment);
// NULL if the query has too many different remarks already.
struct remark_entry *remark_book_add(struct remark_book *book, size_t query,
                                     const struct log_line *line);
// Adds the names of a later line of the same message.
void remark_book_extend(struct remark_book *book, struct remark_entry *entry,
                        const struct log_line *line);
void remark_book_close(struct remark_book *book, int64_t worded_lines, struct log *log);
