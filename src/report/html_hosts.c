// The host grid: a cell for each host, by the worst that is known of it.
#include "base/map.h"
#include "base/ranges.h"
#include "report/html_sections.h"

enum { MOST_NAMED = 64, CELLS_IN_ROW = 32 };

// Worst first. A large grid repeats the class thousands of times, so it is one letter.
enum state { SILENT, IN_ERROR, WARNED, UNCHECKED, NOTED, UNREMARKED, STATE_COUNT };
static const struct {
    const char *class, *words;
} states[] = {{"s", "no answer"},         {"e", "error"}, {"w", "warning"},
              {"u", "not fully checked"}, {"n", "note"},  {"k", "no finding"}};

struct cell {
    enum state state;
    const struct finding *finding; // the first of its worst
};

struct grid {
    struct arena *arena;
    strings hosts;
    struct map cells;
};

static void mark(struct grid *grid, strings hosts, enum state state, const struct finding *finding)
{
    vec_each (host, hosts) {
        struct cell **cell = (struct cell **)map_slot(grid->arena, &grid->cells, *host);
        if (!*cell) {
            *cell = ARENA_NEW(grid->arena, struct cell, state, finding);
            vec_push(grid->arena, &grid->hosts, *host);
        } else if (state < (*cell)->state) {
            **cell = (struct cell){state, finding ? finding : (*cell)->finding};
        }
    }
}

static struct grid survey_hosts(struct arena *arena, const struct report *report)
{
    static const enum state by_severity[] = {IN_ERROR, WARNED, NOTED};
    struct grid grid = {arena};
    mark(&grid, report->hosts, UNREMARKED, NULL);
    vec_each (finding, report->findings)
        mark(&grid, finding->hosts, by_severity[finding->severity], finding);
    mark(&grid, report->unchecked_hosts, UNCHECKED, NULL);
    mark(&grid, report->silent_hosts, SILENT, NULL);
    strings_sort(grid.hosts);
    return grid;
}

static void put_tiles(struct html *html, const struct report *report, const struct grid *grid)
{
    html_put(html, "<ul class=\"tiles\">\n");
    vec_each (host, grid->hosts) {
        const struct cell *cell = map_get(&grid->cells, *host);
        html_put(html, "<li><i class=\"%s\"></i><b>%s</b> ", states[cell->state].class, *host);
        if (cell->finding)
            html_put(html, "<a href=\"#finding-%zu\">%s</a></li>\n",
                     html_finding_number(report, cell->finding), states[cell->state].words);
        else
            html_put(html, "<span>%s</span></li>\n", states[cell->state].words);
    }
    html_put(html, "</ul>\n");
}

// The table says in words all that the cells show.
static void put_legend(struct html *html, const struct grid *grid)
{
    strings lists[STATE_COUNT] = {0};
    vec_each (host, grid->hosts)
        vec_push(html->arena, &lists[((struct cell *)map_get(&grid->cells, *host))->state], *host);
    html_put(html, "<table class=\"states\">\n");
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (!lists[state].count)
            continue;
        html_put(
            html,
            "<tr><th scope=\"row\"><i class=\"%s\"></i>%s</th><td class=\"number\">%zu</td><td>",
            states[state].class, states[state].words, lists[state].count);
        html_put_ranges(html, ranges_of_hosts(html->arena, lists[state]));
        html_put(html, "</td></tr>\n");
    }
    html_put(html, "</table>\n");
}

static void put_cells(struct html *html, const struct grid *grid)
{
    html_put(html,
             "<div class=\"cells\" role=\"img\" aria-label=\"A cell for each of %zu hosts\">\n",
             grid->hosts.count);
    for (size_t first = 0; first < grid->hosts.count; first += CELLS_IN_ROW) {
        html_put(html, "<p><span>%s</span>", grid->hosts.items[first]);
        for (size_t i = first; i < first + CELLS_IN_ROW && i < grid->hosts.count; i++) {
            const struct cell *cell = map_get(&grid->cells, grid->hosts.items[i]);
            html_put(html, "<i class=%s title=\"%s\"></i>", states[cell->state].class,
                     grid->hosts.items[i]);
        }
        html_put(html, "</p>\n");
    }
    html_put(html, "</div>\n");
}

void html_put_hosts(struct html *html, const struct report *report)
{
    const struct grid grid = survey_hosts(html->arena, report);
    if (!grid.hosts.count)
        return;
    html_begin_section(html, "hosts", "Hosts");
    if (grid.hosts.count <= MOST_NAMED) {
        put_tiles(html, report, &grid);
    } else {
        put_legend(html, &grid);
        put_cells(html, &grid);
    }
    html_end_section(html);
}
