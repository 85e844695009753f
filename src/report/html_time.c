// Where each rank's time went, as stacked bars.
#include "report/html_sections.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 32, EXTREME_ROWS = 4, MOST_COLUMNS = 256, MOST_PARTS = 4, FEWEST_ITEMS = 5 };

struct part {
    const char *class, *name;
    size_t offset;
};

// The parts of one stacked bar.
struct side {
    const char *title;
    struct part parts[MOST_PARTS];
    size_t count;
};

#define PART(member, name) ((struct part){#member, name, offsetof(struct time_row, member)})

static double seconds_of(const struct time_row *row, const struct part *part)
{
    return *(const double *)((const char *)row + part->offset);
}

static double longest_run(const struct time_section *section)
{
    double longest = section->merged->seconds;
    vec_each (row, section->ranks)
        longest = fmax(longest, row->seconds);
    return longest;
}

static void put_row(struct html *html, const struct side *side, const struct time_row *row,
                    const char *label, double longest)
{
    html_put(html, "<tr><th scope=\"row\">%s", label);
    if (row->host)
        html_put(html, " <span class=\"faint\">%s</span>", row->host);
    html_put(html, "</th><td class=\"plot\"><div class=\"stack\">");
    for (const struct part *part = side->parts; part < side->parts + side->count; part++)
        html_put(html, "<i class=\"%s\" style=\"width:%.1f%%\"></i>", part->class,
                 html_percent(seconds_of(row, part), longest));
    html_put(html, "</div></td><td class=\"number\">%.1f</td>", row->seconds);
    for (const struct part *part = side->parts; part < side->parts + side->count; part++)
        html_put(html, "<td class=\"number\">%.0f%%</td>",
                 row->seconds > 0 ? 100 * seconds_of(row, part) / row->seconds : 0);
    html_put(html, "</tr>\n");
}

struct ranked {
    double seconds;
    const struct time_row *row;
};

static int by_most_seconds(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->seconds != b->seconds ? (a->seconds < b->seconds) - (a->seconds > b->seconds)
                                    : (a->row > b->row) - (a->row < b->row);
}

// Of many ranks, those with the most and the least of the side's first part.
static void put_rows(struct html *html, const struct time_section *section, const struct side *side)
{
    const size_t count = section->ranks.count;
    const double longest = longest_run(section);
    struct ranked *order = arena_alloc(html->arena, (count + 1) * sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct ranked){seconds_of(&section->ranks.items[i], side->parts),
                                   &section->ranks.items[i]};
    if (count > MOST_ROWS)
        qsort(order, count, sizeof *order, by_most_seconds);
    html_put(html, "<table class=\"bars\">\n<tr><td></td><td class=\"plot\"></td>"
                   "<th scope=\"col\" class=\"number\">seconds</th>");
    for (const struct part *part = side->parts; part < side->parts + side->count; part++)
        html_put(html, "<th scope=\"col\" class=\"number\"><i class=\"key %s\"></i>%s</th>",
                 part->class, part->name);
    html_put(html, "</tr>\n");
    for (size_t i = 0; i < count; i++) {
        if (count > MOST_ROWS && i == EXTREME_ROWS) {
            html_put(html,
                     "<tr><td class=\"faint skipped\" colspan=\"%zu\">%zu ranks lie between these, "
                     "by %s</td></tr>\n",
                     side->count + 3, count - (size_t)2 * EXTREME_ROWS, side->parts[0].name);
            i = count - EXTREME_ROWS;
        }
        put_row(html, side, order[i].row,
                text_format(html->arena, "rank %lld", (long long)order[i].row->rank), longest);
    }
    if (count != 1)
        put_row(html, side, section->merged, "mean", longest);
    html_put(html, "</table>\n");
}

// The height, in percent, of the first `parts` parts in a column: the mean or the most of its
// ranks.
static double column_height(const struct time_section *section, const struct side *side,
                            size_t parts, size_t column, size_t columns, bool wants_most)
{
    const size_t first = column * section->ranks.count / columns,
                 end = (column + 1) * section->ranks.count / columns;
    double sum = 0, most = 0;
    for (size_t i = first; i < end; i++) {
        double seconds = 0;
        for (size_t part = 0; part < parts; part++)
            seconds += seconds_of(&section->ranks.items[i], &side->parts[part]);
        sum += seconds;
        most = fmax(most, seconds);
    }
    return wants_most ? most : sum / (double)(end - first);
}

// All ranks side by side. A mean would hide one slow rank, so a line gives each column's most.
static void put_profile(struct html *html, const struct time_section *section,
                        const struct side *side)
{
    const size_t count = section->ranks.count,
                 columns = count < MOST_COLUMNS ? count : MOST_COLUMNS;
    const double longest = longest_run(section);
    html_put(html,
             "<p class=\"axis\"><span>%.1f s</span></p>\n<svg class=\"profile\" viewBox=\"0 0 %zu "
             "100\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"The time of all %zu "
             "ranks\">\n",
             longest, columns, count);
    for (size_t parts = side->count; parts > 0; parts--) {
        html_put(html, "<path class=\"%s\" d=\"M0 100", side->parts[parts - 1].class);
        for (size_t i = 0; i < columns; i++)
            html_put(html, "V%.1fh1",
                     100 - html_percent(column_height(section, side, parts, i, columns, false),
                                        longest));
        html_put(html, "V100z\"/>\n");
    }
    if (columns < count) {
        html_put(html, "<path class=\"most\" d=\"");
        for (size_t i = 0; i < columns; i++)
            html_put(html, "%s%.1fh1", i ? "V" : "M0 ",
                     100 -
                         html_percent(column_height(section, side, 1, i, columns, true), longest));
        html_put(html, "\"/>\n");
    }
    html_put(html, "</svg>\n<p class=\"axis\"><span>rank %lld</span>",
             (long long)section->ranks.items[0].rank);
    if (columns < count)
        html_put(html,
                 "<span>Columns: the mean of neighbouring ranks. Line: the most that one spent on "
                 "%s</span>",
                 side->parts[0].name);
    html_put(html, "<span>rank %lld</span></p>\n", (long long)vec_last(section->ranks).rank);
}

static void put_side(struct html *html, const struct time_section *section, const struct side *side)
{
    html_put(html, "<figure class=\"panel\">\n<figcaption>%s</figcaption>\n", side->title);
    if (section->ranks.count > MOST_ROWS)
        put_profile(html, section, side);
    put_rows(html, section, side);
    html_put(html, "</figure>\n");
}

static void put_items(struct html *html, const char *title, time_items items, double total)
{
    if (!items.count)
        return;
    html_put(html,
             "<figure class=\"panel\">\n<figcaption>%s</figcaption>\n<table class=\"bars items\">\n"
             "<tr><td></td><td class=\"plot\"></td><th scope=\"col\" class=\"number\">of the run"
             "</th><th scope=\"col\" class=\"number\">seconds</th>"
             "<th scope=\"col\" class=\"number\">count</th></tr>\n",
             title);
    vec_each (item, items) {
        if (item - items.items >= FEWEST_ITEMS && item->seconds < total / 100)
            break;
        html_put(html, "<tr><th scope=\"row\"><code>%s</code>", item->name);
        if (item->at)
            html_put(html, " <span class=\"faint\">at %s</span>", item->at);
        html_put(html,
                 "</th><td class=\"plot\"><div class=\"stack\"><i class=\"computing\" "
                 "style=\"width:%.1f%%\"></i></div></td><td class=\"number\">%.0f%%</td>"
                 "<td class=\"number\">%.2f</td><td class=\"number\">%s</td></tr>\n",
                 html_percent(item->seconds, total), total > 0 ? 100 * item->seconds / total : 0,
                 item->seconds,
                 item->count ? text_format(html->arena, "%lld", (long long)item->count) : "");
    }
    html_put(html, "</table>\n</figure>\n");
}

void html_put_time(struct html *html, const struct time_section *section)
{
    if (section->merged->seconds < 0.5)
        return;
    html_begin_section(html, "time", "Where the time went");
    struct side host = {"On the processors", {PART(computing, "computing")}, 1};
    if (section->merged->mpi > 0)
        host.parts[host.count++] = PART(mpi, "in MPI");
    if (section->gpu_source)
        host.parts[host.count++] = PART(gpu_wait, "GPU wait");
    host.parts[host.count++] = PART(other, "other");
    put_side(html, section, &host);
    if (section->gpu_source)
        put_side(html, section,
                 &(struct side){
                     text_format(html->arena, "On the cards meanwhile, by %s", section->gpu_source),
                     {PART(kernels, "kernels"), PART(copies, "copies"), PART(gpu_idle, "GPU idle")},
                     3});
    const double total = section->merged->seconds * (double)section->ranks.count;
    put_items(html, "Top kernels", section->kernels, total);
    put_items(html, "Top call sites", section->sites, total);
    html_end_section(html);
}
