#include "report/page.h"

void page_put(struct page *page, const char *style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_printable(page->arena, text_vformat(page->arena, format, arguments));
    va_end(arguments);
    if (style && page->colour)
        text_print(page->arena, &page->text, "\033[%sm%s\033[0m", style, text);
    else
        text_put(page->arena, &page->text, text, strlen(text));
}

void page_end_line(struct page *page)
{
    text_put(page->arena, &page->text, "\n", 1);
}
