#include "report/run_section.h"

static const struct record_type view_record =
    RECORD_TYPE(message_view, FIELD(message_view, type, FIELD_TEXT, .always = true),
                FIELD(message_view, count, FIELD_NUMBER, .always = true),
                FIELD(message_view, bytes, FIELD_NUMBER, .always = true),
                FIELD(message_view, values, FIELD_TEXT, .always = true),
                FIELD(message_view, checksum, FIELD_TEXT), FIELD(message_view, at, FIELD_TEXT));

static const struct record_type message_record =
    RECORD_TYPE(listed_message, FIELD(listed_message, from, FIELD_NUMBER, .always = true),
                FIELD(listed_message, to, FIELD_NUMBER, .always = true),
                FIELD(listed_message, tag, FIELD_NUMBER, .always = true),
                FIELD(listed_message, sent, FIELD_RECORD, .record = &view_record),
                FIELD(listed_message, arrived, FIELD_RECORD, .record = &view_record));

const struct record_type run_section_record =
    RECORD_TYPE(run_section, FIELD(run_section, status, FIELD_NUMBER, .always = true),
                FIELD(run_section, ranks, FIELD_NUMBER), FIELD(run_section, calls, FIELD_NUMBER),
                FIELD(run_section, mpi, FIELD_TEXT),
                FIELD(run_section, messages, FIELD_RECORDS, .record = &message_record),
                FIELD(run_section, time, FIELD_RECORD, .record = &time_section_record),
                FIELD(run_section, never_started, FIELD_FLAG));

static void put_view(struct page *page, const char *label, const struct message_view *view,
                     bool differs)
{
    page_put(page, NULL, "  %-8s", label);
    if (!view) {
        page_put(page, YELLOW, "not seen");
    } else {
        page_put(page, differs ? RED : NULL, "%lld x %s  [%s]  checksum %s", (long long)view->count,
                 view->type, view->values, view->checksum ? view->checksum : "not taken");
        if (view->at)
            page_put(page, FAINT, "  at %s", view->at);
    }
    page_end_line(page);
}

bool message_differs(const struct listed_message *message)
{
    const struct message_view *sent = message->sent, *arrived = message->arrived;
    return sent && arrived && sent->checksum && arrived->checksum &&
           !text_equal(sent->checksum, arrived->checksum);
}

void run_section_render(struct page *page, const struct run_section *section)
{
    vec_each (message, section->messages) {
        const bool differs = message_differs(message);
        page_put(page, BOLD, "rank %lld to rank %lld, tag %lld%s", (long long)message->from,
                 (long long)message->to, (long long)message->tag,
                 differs ? ": the data differs" : "");
        page_end_line(page);
        put_view(page, "sent", message->sent, false);
        put_view(page, "arrived", message->arrived, differs);
    }
    if (section->messages.count)
        page_end_line(page);
    if (section->time)
        time_section_render(page, section->time);
    if (section->status) {
        page_put(page, NULL, "the job ended with status %lld", (long long)section->status);
        page_end_line(page);
    }
}
