#include "render.h"

#include "report/render.h"

#include <assert.h>

static void assert_printable(struct arena *arena, const char *text)
{
    const char *flat = text_replace(arena, text, "\n", "");
    assert(text_equal(text_printable(arena, flat), flat));
}

void render_all(struct arena *arena, const struct report *report)
{
    assert_printable(arena, render_text(arena, report, false));
    // records.c puts this markup into texts.
    assert(!strstr(render_html(arena, report), "<b a="));
    touch_text(render_summary(arena, report, true));
    struct report again = {0};
    assert(!report_from_json(arena, text_bytes(report_to_json(arena, report)), &again));
}
