// A deadlock's cycle: ranks on a ring, an arrow to each one's culprit, and the same in a list.
#include "report/html_sections.h"

#include <math.h>

enum { MOST_NODES = 9, CENTRE = 190, RING = 145, NODE = 29 };

struct point {
    double x, y;
};

static struct point on_ring(double angle, double radius)
{
    return (struct point){CENTRE + radius * sin(angle), CENTRE - radius * cos(angle)};
}

// Clockwise along the ring, from the rim of one node to that of the next.
static void put_arrow(struct html *html, double from, double to)
{
    const double rim = (NODE + 4.0) / RING, head = 12.0 / RING;
    const struct point start = on_ring(from + rim, RING), end = on_ring(to - rim - head, RING),
                       tip = on_ring(to - rim, RING), outer = on_ring(to - rim - head, RING + 6),
                       inner = on_ring(to - rim - head, RING - 6);
    html_put(html,
             "<path class=\"wait\" d=\"M%.1f %.1fA%d %d 0 %d 1 %.1f %.1f\"/>"
             "<path class=\"head\" d=\"M%.1f %.1fL%.1f %.1fL%.1f %.1fz\"/>\n",
             start.x, start.y, RING, RING, to - from - 2 * rim - head > M_PI, end.x, end.y, tip.x,
             tip.y, outer.x, outer.y, inner.x, inner.y);
}

static void put_node(struct html *html, double angle, const char *class, const char *above,
                     const char *below)
{
    const struct point at = on_ring(angle, RING);
    html_put(html,
             "<g class=\"%s\" transform=\"translate(%.1f %.1f)\"><circle r=\"%d\"/>"
             "<text y=\"-6\">%s</text><text y=\"12\">%s</text></g>\n",
             class, at.x, at.y, NODE, above, below);
}

static void put_ring(struct html *html, cycle_links cycle, size_t shown)
{
    const size_t nodes = shown + (shown < cycle.count);
    const double step = 2 * M_PI / (double)nodes, first = nodes == 2 ? -M_PI / 2 : 0;
    html_put(html,
             "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"A cycle of %zu rank%s\">\n"
             "<text x=\"%d\" y=\"%d\">an arrow means &ldquo;waits for&rdquo;</text>\n",
             2 * CENTRE, 2 * CENTRE, cycle.count, text_plural(cycle.count), CENTRE, CENTRE + 4);
    for (size_t i = 0; i < nodes; i++) {
        const double angle = first + step * (double)i;
        put_arrow(html, angle, angle + step);
        if (i < shown)
            put_node(html, angle, "rank", "rank",
                     text_format(html->arena, "%lld", (long long)cycle.items[i].rank));
        else
            put_node(html, angle, "others", "another",
                     text_format(html->arena, "%zu", cycle.count - shown));
    }
    html_put(html, "</svg>\n");
}

static void put_cycle(struct html *html, cycle_links cycle, size_t number)
{
    const size_t shown = cycle.count > MOST_NODES ? MOST_NODES - 1 : cycle.count;
    html_put(html, "<figure id=\"cycle-%zu\" class=\"panel cycle\">\n", number);
    put_ring(html, cycle, shown);
    html_put(html, "<ol>\n");
    for (const struct cycle_link *wait = cycle.items; wait < cycle.items + shown; wait++) {
        html_put(html, "<li><b>rank %lld</b>", (long long)wait->rank);
        if (wait->host)
            html_put(html, " on %s", wait->host);
        html_put(html, " waits in <code>%s</code> for %s <span class=\"faint\">at %s</span></li>\n",
                 wait->call, wait->awaited, wait->at);
    }
    if (shown < cycle.count)
        html_put(html, "<li>and so on, through %zu more ranks, back to rank %lld</li>\n",
                 cycle.count - shown, (long long)cycle.items[0].rank);
    html_put(html, "</ol>\n</figure>\n");
}

void html_put_cycles(struct html *html, const struct report *report)
{
    size_t count = 0;
    vec_each (finding, report->findings) {
        if (!finding->cycle.count)
            continue;
        if (!count++)
            html_begin_section(html, "deadlock", "Deadlock");
        put_cycle(html, finding->cycle, html_finding_number(report, finding));
    }
    if (count)
        html_end_section(html);
}
