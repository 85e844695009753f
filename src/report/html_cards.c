// Each card's results, as bars of measured against expected speed.
#include "base/map.h"
#include "report/html_sections.h"

#include <math.h>

// A bar's track is this many percent of the expected speed long.
enum { TRACK = 125, MOST_TABLES = 8, MOST_BRIEFS = 64 };

static const char *const tones[] = {"note", "ok", "warning", "error"};

static void put_gauge(struct html *html, enum gpu_verdict verdict, double from, double to)
{
    html_put(html,
             "<div class=\"gauge\"><i class=\"%s\" style=\"left:%.1f%%;width:%.1f%%\"></i></div>",
             tones[verdict], html_percent(from, TRACK),
             html_percent(to, TRACK) - html_percent(from, TRACK));
}

static void put_row(struct html *html, const struct gpu_row *row)
{
    struct arena *arena = html->arena;
    html_put(html,
             "<tr><th scope=\"row\">%s <span class=\"faint\">%s</span></th><td class=\"plot\">",
             row->name, row->detail);
    if (row->expected)
        put_gauge(html, row->verdict, 0, row->percent);
    html_put(html, "</td><td class=\"number\">%s",
             row->measured ? gpu_quantity(arena, row->measured, row->unit) : "");
    if (row->baseline)
        html_put(html, "<br><span class=\"faint\">was %s</span>",
                 gpu_quantity(arena, row->baseline, row->unit));
    html_put(html, "</td><td class=\"number\">%s</td><td class=\"number\">",
             row->expected ? gpu_quantity(arena, row->expected, row->unit) : "");
    if (row->expected)
        html_put(html, "%.0f%%", row->percent);
    html_put(html, "</td><td><span class=\"%s %s\">%s</span></td></tr>\n",
             row->verdict >= GPU_LOW ? "badge" : "word", tones[row->verdict],
             gpu_verdict_names[row->verdict]);
}

// Such a row is not judged for speed: its `expected` is a limit that no card reaches.
static bool has_bound(const struct gpu_row *row)
{
    return row->flops || row->bytes || (row->expected && row->verdict == GPU_CORRECT);
}

static void put_rows(struct html *html, const struct gpu_table *table, bool wants_bounds)
{
    size_t count = 0;
    vec_each (row, table->results) {
        if (has_bound(row) != wants_bounds)
            continue;
        if (!count++)
            html_put(html,
                     "<table class=\"bars\">\n<tr><td></td><th scope=\"col\" class=\"plot\">"
                     "%s</th>"
                     "<th scope=\"col\" class=\"number\">measured</th>"
                     "<th scope=\"col\" class=\"number\">%s</th><td></td><td></td></tr>\n",
                     wants_bounds ? "the line is the hardware's bound: a limit, not a target"
                                  : "the line is the expected speed",
                     wants_bounds ? "bound" : "expected");
        put_row(html, row);
    }
    if (count)
        html_put(html, "</table>\n");
}

static void put_table(struct html *html, const struct gpu_table *table, bool is_open)
{
    html_put(html,
             "<details class=\"panel card\"%s><summary>%s <span class=\"faint\">%s</span>"
             "</summary>\n",
             is_open ? " open" : "", gpu_table_title(html->arena, table),
             gpu_table_brief(html->arena, table));
    strings about = vec_clone(html->arena, table->about);
    if (table->bus)
        strings_addf(html->arena, &about, "at %s", table->bus);
    html_put_lines(html, "notes", about);
    put_rows(html, table, false);
    put_rows(html, table, true);
    html_put_lines(html, "notes", gpu_table_bases(html->arena, table));
    html_put_roofline(html, table);
    html_put(html, "</details>\n");
}

// One test, over all the cards on which it was judged.
struct spread {
    const char *name;
    double least, most;
    size_t cards, low;
};

static void put_spreads(struct html *html, const struct gpu_section *section)
{
    VEC(struct spread *) spreads = {0};
    struct map by_name = {0};
    vec_each (table, section->cards) {
        vec_each (row, table->results) {
            if (row->verdict != GPU_OK && row->verdict != GPU_LOW)
                continue;
            struct spread **slot = (struct spread **)map_slot(html->arena, &by_name, row->name);
            if (!*slot)
                vec_push(html->arena, &spreads,
                         *slot = ARENA_NEW(html->arena, struct spread, row->name, row->percent));
            (*slot)->least = fmin((*slot)->least, row->percent);
            (*slot)->most = fmax((*slot)->most, row->percent);
            (*slot)->cards++;
            (*slot)->low += row->verdict == GPU_LOW;
        }
    }
    if (!spreads.count)
        return;
    html_put(
        html,
        "<figure class=\"panel\">\n<figcaption>All %zu cards</figcaption>\n<table class=\"bars\">"
        "\n<tr><td></td><th scope=\"col\" class=\"plot\">slowest to fastest; the line is at the "
        "expected</th><th scope=\"col\" class=\"number\">of expected</th>"
        "<th scope=\"col\" class=\"number\">low cards</th></tr>\n",
        section->cards.count);
    vec_each (item, spreads) {
        const struct spread *spread = *item;
        html_put(html, "<tr><th scope=\"row\">%s</th><td class=\"plot\">", spread->name);
        put_gauge(html, spread->low ? GPU_LOW : GPU_OK, spread->least, spread->most);
        html_put(html, "</td><td class=\"number\">");
        if (round(spread->least) != round(spread->most))
            html_put(html, "%.0f to ", spread->least);
        html_put(html, "%.0f%%</td><td class=\"number\">%zu of %zu</td></tr>\n", spread->most,
                 spread->low, spread->cards);
    }
    html_put(html, "</table>\n</figure>\n");
}

void html_put_cards(struct html *html, const struct gpu_section *section)
{
    if (!section->cards.count)
        return;
    html_begin_section(html, "cards", "Cards");
    if (section->cards.count > 1)
        put_spreads(html, section);
    const struct gpu_selection selection = gpu_section_select(html->arena, section);
    vec_each (table, selection.whole)
        put_table(html, *table, true);
    strings briefs = {0};
    for (size_t i = 0; i < selection.others.count && i < MOST_BRIEFS; i++) {
        const struct gpu_table *table = selection.others.items[i];
        if (i < MOST_TABLES)
            put_table(html, table, false);
        else
            strings_addf(html->arena, &briefs, "%s, %s", gpu_table_title(html->arena, table),
                         gpu_table_brief(html->arena, table));
    }
    if (briefs.count) {
        html_put(html, "<details class=\"panel\"><summary>%zu more cards</summary>\n",
                 selection.others.count - MOST_TABLES);
        html_put_lines(html, "briefs", briefs);
        html_put(html,
                 "<p class=\"faint\">--format json has every result of all %zu cards</p>\n"
                 "</details>\n",
                 section->cards.count);
    }
    html_end_section(html);
}
