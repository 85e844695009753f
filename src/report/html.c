#include "report/html.h"

#include <math.h>

enum { LONGEST_RANGES = 160 };

static void put_text(struct html *html, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (text = text_printable(html->arena, text ? text : "");; text++) {
        const size_t plain = strcspn(text, special);
        text_put(html->arena, &html->text, text, plain);
        text += plain;
        if (!*text)
            return;
        const char *entity = entities[strchr(special, *text) - special];
        text_put(html->arena, &html->text, entity, strlen(entity));
    }
}

void html_put(struct html *html, const char *format, ...)
{
    struct arena *arena = html->arena;
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%'));) {
        text_put(arena, &html->text, format, (size_t)(mark - format));
        const char *kind = mark + 1 + strspn(mark + 1, ".0123456789lz");
        if (*kind == 's')
            put_text(html, va_arg(arguments, const char *));
        else if (*kind == '%')
            text_put(arena, &html->text, "%", 1);
        else if (*kind == 'u')
            text_print(arena, &html->text, "%zu", va_arg(arguments, size_t));
        else if (*kind == 'd' && mark[1] == 'l')
            text_print(arena, &html->text, "%lld", va_arg(arguments, long long));
        else if (*kind == 'd')
            text_print(arena, &html->text, "%d", va_arg(arguments, int));
        else
            text_print(arena, &html->text, text_slice(arena, mark, (size_t)(kind + 1 - mark)),
                       va_arg(arguments, double));
        format = kind + 1;
    }
    va_end(arguments);
    text_put(arena, &html->text, format, strlen(format));
}

void html_begin_section(struct html *html, const char *id, const char *title)
{
    vec_add(html->arena, &html->contents, id, title);
    html_put(html, "<section id=\"%s\">\n<h2>%s</h2>\n", id, title);
}

void html_end_section(struct html *html)
{
    html_put(html, "</section>\n");
}

void html_put_lines(struct html *html, const char *class, strings lines)
{
    if (!lines.count)
        return;
    html_put(html, "<ul class=\"%s\">\n", class);
    vec_each (line, lines)
        html_put(html, "<li>%s</li>\n", *line);
    html_put(html, "</ul>\n");
}

void html_put_ranges(struct html *html, const char *ranges)
{
    const char *cut =
        strlen(ranges) > LONGEST_RANGES ? memrchr(ranges, ',', LONGEST_RANGES / 3) : NULL;
    if (cut)
        html_put(html, "<details class=\"ranges\"><summary><code>%s,&hellip;</code></summary>",
                 text_slice(html->arena, ranges, (size_t)(cut - ranges)));
    html_put(html, "<code class=\"whole\">");
    put_text(html, ranges);
    html_put(html, cut ? "</code></details>" : "</code>");
}

double html_percent(double part, double whole)
{
    return part > 0 && whole > 0 ? fmin(100, 100 * (part / whole)) : 0;
}
