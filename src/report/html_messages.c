// The MPI messages that were listed, as sent and as arrived.
#include "report/html_sections.h"

static void put_view(struct html *html, const char *label, const struct message_view *view)
{
    html_put(html, "<dt>%s</dt><dd>", label);
    if (!view)
        html_put(html, "<span class=\"badge warning\">not seen</span>");
    else
        html_put(html, "<code>%lld x %s [%s]</code> <span class=\"faint\">checksum %s%s%s</span>",
                 (long long)view->count, view->type, view->values,
                 view->checksum ? view->checksum : "not taken", view->at ? ", at " : "", view->at);
    html_put(html, "</dd>\n");
}

void html_put_messages(struct html *html, const struct run_section *section)
{
    if (!section->messages.count)
        return;
    html_begin_section(html, "messages", "Messages");
    html_put(html, "<ol class=\"panel messages\">\n");
    vec_each (message, section->messages) {
        html_put(html, "<li><b>rank %lld to rank %lld, tag %lld</b>", (long long)message->from,
                 (long long)message->to, (long long)message->tag);
        if (message_differs(message))
            html_put(html, " <span class=\"badge error\">the data differs</span>");
        html_put(html, "<dl>\n");
        put_view(html, "sent", message->sent);
        put_view(html, "arrived", message->arrived);
        html_put(html, "</dl></li>\n");
    }
    html_put(html, "</ol>\n");
    html_end_section(html);
}
