// The wording of a message, and how a line is matched against it.
// A wording is literal text, of either case, with {names} from facts/log.h and * for anything.
// It may lie anywhere in a line. A final $ ties it to the end; a leading + lets it run on into the
// next line.
#pragma once

#include "facts/log.h"
#include "formats/folded_line.h"

enum { MOST_WORDING_PARTS = 8 };

struct span {
    const char *start, *end;
};

struct wording {
    // Each literal follows a gap, which is a name or not. Only the last literal may be empty.
    struct wording_part {
        enum log_name gap;
        const char *literal; // in lower case
        size_t length;
    } parts[MOST_WORDING_PARTS];
    size_t count;
    bool ends_line, runs_on;
    const char *anchor; // the longest literal; the first that can be searched for, if it runs on
};

struct wording_match {
    struct span whole, names[LOG_NAME_COUNT], literals[MOST_WORDING_PARTS];
};

struct wording wording_compile(struct arena *arena, const char *text);
// `lower` is `line` in lower case. The spans lie in `line`.
bool wording_match(const struct wording *wording, const char *line, const struct folded_line *lower,
                   struct wording_match *match);
// The literals and names as the line has them, and nothing else of it.
const char *wording_quote(struct arena *arena, const struct wording *wording,
                          const struct wording_match *match);

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}
