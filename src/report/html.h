// HTML under construction. Names from files and hosts cannot carry markup into it.
#pragma once

#include "report/report.h"

struct html_heading {
    const char *id, *title;
};

struct html {
    struct arena *arena;
    text_buffer text;
    VEC(struct html_heading) contents;
};

// The format is markup, and every %s is text, also inside a double-quoted attribute. The other
// conversions are %d, %zu, %lld, and %f or %g with an optional precision.
void html_put(struct html *html, const char *format, ...) PRINTF_LIKE(2);

// Opens a section, and enters it in the page's contents.
void html_begin_section(struct html *html, const char *id, const char *title);
void html_end_section(struct html *html);

// Nothing, if there are no lines.
void html_put_lines(struct html *html, const char *class, strings lines);
// Ranges of hosts or ranks, folded away if they are long.
void html_put_ranges(struct html *html, const char *ranges);

// `part` of `whole` in percent, kept from 0 to 100 so that it can be drawn.
double html_percent(double part, double whole);
