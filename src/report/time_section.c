#include "report/time_section.h"

enum { MOST_ROWS = 8, MOST_ITEMS = 5 };

#define SECONDS(member) FIELD(time_row, member, FIELD_REAL, .always = true)
static const struct record_type row_record =
    RECORD_TYPE(time_row, FIELD(time_row, host, FIELD_TEXT),
                FIELD(time_row, rank, FIELD_NUMBER, .always = true), SECONDS(seconds),
                SECONDS(computing), SECONDS(mpi), SECONDS(gpu_wait), SECONDS(other),
                SECONDS(kernels), SECONDS(copies), SECONDS(gpu_idle));

static const struct record_type item_record = RECORD_TYPE(
    time_item, FIELD(time_item, name, FIELD_TEXT, .always = true), FIELD(time_item, at, FIELD_TEXT),
    FIELD(time_item, count, FIELD_NUMBER, .always = true),
    FIELD(time_item, seconds, FIELD_REAL, .always = true));

const struct record_type time_section_record = RECORD_TYPE(
    time_section, FIELD(time_section, merged, FIELD_RECORD, .always = true, .record = &row_record),
    FIELD(time_section, ranks, FIELD_RECORDS, .always = true, .record = &row_record),
    FIELD(time_section, kernels, FIELD_RECORDS, .record = &item_record),
    FIELD(time_section, sites, FIELD_RECORDS, .record = &item_record),
    FIELD(time_section, gpu_source, FIELD_TEXT));

static void put_share(struct page *page, const struct time_row *row, double seconds)
{
    page_put(page, NULL, " %9.0f%%", row->seconds > 0 ? 100 * seconds / row->seconds : 0);
}

static void put_row(struct page *page, const struct time_section *section,
                    const struct time_row *row, const char *label)
{
    page_put(page, NULL, "  %-10s %8.1f", label, row->seconds);
    put_share(page, row, row->computing);
    if (section->merged->mpi > 0)
        put_share(page, row, row->mpi);
    if (section->gpu_source)
        put_share(page, row, row->gpu_wait);
    put_share(page, row, row->other);
    if (section->gpu_source) {
        page_put(page, FAINT, "  |");
        put_share(page, row, row->kernels);
        put_share(page, row, row->copies);
        put_share(page, row, row->gpu_idle);
    }
    if (row->host && !text_equal(section->ranks.items[0].host, vec_last(section->ranks).host))
        page_put(page, FAINT, "  %s", row->host);
    page_end_line(page);
}

// Of many ranks, those that computed least and most.
static void put_rows(struct page *page, const struct time_section *section)
{
    const struct time_row *least = section->ranks.items, *most = least;
    vec_each (row, section->ranks) {
        least = row->computing < least->computing ? row : least;
        most = row->computing > most->computing ? row : most;
    }
    vec_each (row, section->ranks)
        if (section->ranks.count <= MOST_ROWS || row == least || row == most)
            put_row(page, section, row,
                    text_format(page->arena, "rank %lld", (long long)row->rank));
    if (section->ranks.count > 1)
        put_row(page, section, section->merged, "mean");
}

static void put_items(struct page *page, const char *title, time_items items, double total)
{
    for (size_t i = 0; i < items.count && i < MOST_ITEMS; i++) {
        const struct time_item *item = &items.items[i];
        if (item->seconds < total / 100)
            break;
        if (!i) {
            page_put(page, BOLD, "%s", title);
            page_end_line(page);
        }
        const char *name =
            text_as_utf8(page->arena, text_format(page->arena, "%.100s", item->name));
        const char *count =
            item->count ? text_format(page->arena, "%lld x", (long long)item->count) : "";
        page_put(page, NULL, "  %3.0f%% %13s %s", 100 * item->seconds / total, count, name);
        if (item->at)
            page_put(page, FAINT, "  at %s", item->at);
        page_end_line(page);
    }
}

void time_section_render(struct page *page, const struct time_section *section)
{
    const double too_short = 0.5; // to have been sampled often enough
    if (section->merged->seconds < too_short)
        return;
    page_put(page, BOLD, "%-12s %8s %10s", "time", "seconds", "computing");
    if (section->merged->mpi > 0)
        page_put(page, BOLD, " %10s", "in MPI");
    if (section->gpu_source)
        page_put(page, BOLD, " %10s", "GPU wait");
    page_put(page, BOLD, " %10s", "other");
    if (section->gpu_source) {
        page_put(page, BOLD, "  | %10s %10s %10s", "kernels", "copies", "GPU idle");
        page_put(page, FAINT, "  (by %s)", section->gpu_source);
    }
    page_end_line(page);
    put_rows(page, section);
    const double total = section->merged->seconds * (double)section->ranks.count;
    put_items(page, "top kernels", section->kernels, total);
    put_items(page, "top call sites", section->sites, total);
    page_end_line(page);
}
