// Text for a terminal. Names from files and hosts cannot carry escape sequences into it.
#pragma once

#include "base/text.h"

#define BOLD "1"
#define FAINT "2"
#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"
#define CYAN "1;36"

struct page {
    struct arena *arena;
    bool colour;
    text_buffer text;
};

// `style` may be NULL.
void page_put(struct page *page, const char *style, const char *format, ...) PRINTF_LIKE(3);
void page_end_line(struct page *page);
