// A card's roofline: the fp32 rate that its memory and arithmetic allow, and where workloads lie.
#include "report/html_sections.h"

#include <math.h>

enum { WIDTH = 640, HEIGHT = 380, LEFT = 58, RIGHT = 612, TOP = 12, BOTTOM = 334 };
enum { MOST_DOTS = 40, FARTHEST_DECADE = 8, LINE = 12, LETTER = 6 };

// Everything here is a decimal logarithm: of operations a byte, of TFLOP/s or of TB/s.
struct roof {
    double arithmetic, memory;
    bool is_known;
};

struct dot {
    const struct gpu_row *row;
    double x, y;
};

struct box {
    double left, top, right, bottom;
};

struct plot {
    struct html *html;
    struct box range; // in whole decades
    VEC(struct box) taken;
};

static double decades(double value)
{
    return fmax(-FARTHEST_DECADE, fmin(FARTHEST_DECADE, log10(value)));
}

static struct roof roof_of(double teraflops, double gigabytes)
{
    return teraflops > 0 && gigabytes > 0
               ? (struct roof){decades(teraflops), decades(gigabytes / 1e3), true}
               : (struct roof){0};
}

static struct gpu_row row_named(const struct gpu_table *table, const char *name)
{
    vec_each (row, table->results)
        if (text_equal(row->name, name))
            return *row;
    return (struct gpu_row){0};
}

static double across(const struct plot *plot, double x)
{
    return LEFT + (RIGHT - LEFT) * (x - plot->range.left) / (plot->range.right - plot->range.left);
}

static double down(const struct plot *plot, double y)
{
    return TOP + (BOTTOM - TOP) * (plot->range.top - y) / (plot->range.top - plot->range.bottom);
}

static void include(struct plot *plot, double x, double y)
{
    struct box *range = &plot->range;
    *range = (struct box){fmin(range->left, floor(x - 0.1)), fmax(range->top, ceil(y + 0.1)),
                          fmax(range->right, ceil(x + 0.1)), fmin(range->bottom, floor(y - 0.1))};
}

static void include_roof(struct plot *plot, struct roof roof)
{
    if (!roof.is_known)
        return;
    include(plot, roof.arithmetic - roof.memory - 1, roof.arithmetic - 1);
    include(plot, roof.arithmetic - roof.memory + 0.5, roof.arithmetic);
}

static void put_axes(const struct plot *plot)
{
    struct html *html = plot->html;
    for (int x = (int)plot->range.left; x <= (int)plot->range.right; x++)
        html_put(html,
                 "<path class=\"rule\" d=\"M%.1f %dV%d\"/><text class=\"x\" x=\"%.1f\" y=\"%d\">%g"
                 "</text>\n",
                 across(plot, x), TOP, BOTTOM, across(plot, x), BOTTOM + 17, pow(10, x));
    for (int y = (int)plot->range.bottom; y <= (int)plot->range.top; y++)
        html_put(html,
                 "<path class=\"rule\" d=\"M%d %.1fH%d\"/><text class=\"y\" x=\"%d\" y=\"%.1f\">%g"
                 "</text>\n",
                 LEFT, down(plot, y), RIGHT, LEFT - 6, down(plot, y) + 4, pow(10, y));
    html_put(html,
             "<text class=\"x\" x=\"%d\" y=\"%d\">operations for each byte moved</text>\n"
             "<text class=\"x\" transform=\"translate(12 %d) rotate(-90)\">TFLOP/s</text>\n",
             (LEFT + RIGHT) / 2, HEIGHT - 8, (TOP + BOTTOM) / 2);
}

static void put_roof(const struct plot *plot, struct roof roof, const char *class)
{
    const double start = fmax(plot->range.left, plot->range.bottom - roof.memory);
    if (roof.is_known)
        html_put(plot->html, "<path class=\"roof %s\" d=\"M%.1f %.1fL%.1f %.1fH%d\"/>\n", class,
                 across(plot, start), down(plot, start + roof.memory),
                 across(plot, roof.arithmetic - roof.memory), down(plot, roof.arithmetic), RIGHT);
}

static bool is_free(const struct plot *plot, struct box box)
{
    vec_each (other, plot->taken)
        if (box.left < other->right && other->left < box.right && box.top < other->bottom &&
            other->top < box.bottom)
            return false;
    return box.left > LEFT && box.right < WIDTH && box.top > TOP && box.bottom < BOTTOM;
}

// The nearest free place: right or left of the dot, then ever further below and above it.
static void put_label(struct plot *plot, double x, double y, const char *name)
{
    const double width = LETTER * (double)strlen(name);
    for (int attempt = 0; attempt < 24; attempt++) {
        const int lines = (attempt / 2 + 1) / 2 * (attempt / 2 % 2 ? 1 : -1);
        const double left = attempt % 2 ? x - 8 - width : x + 8, middle = y + LINE * lines;
        const struct box box = {left, middle - LINE / 2.0, left + width, middle + LINE / 2.0};
        if (!is_free(plot, box))
            continue;
        vec_push(plot->html->arena, &plot->taken, box);
        if (lines)
            html_put(plot->html, "<path class=\"leader\" d=\"M%.1f %.1fL%.1f %.1f\"/>", x, y,
                     attempt % 2 ? box.right : box.left, middle);
        html_put(plot->html, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>\n",
                 attempt % 2 ? "label y" : "label", attempt % 2 ? box.right : box.left, middle + 4,
                 name);
        return;
    }
}

static void put_key(struct html *html, const char *class, const char *title, double teraflops,
                    double gigabytes)
{
    if (roof_of(teraflops, gigabytes).is_known)
        html_put(html, "<li><i class=\"key %s\"></i>%s: %s and %s</li>\n", class, title,
                 gpu_quantity(html->arena, gigabytes, "GB/s"),
                 gpu_quantity(html->arena, teraflops, "TFLOP/s"));
}

void html_put_roofline(struct html *html, const struct gpu_table *table)
{
    const struct gpu_row fp32 = row_named(table, "fp32"), memory = row_named(table, "memory");
    const bool has_peaks = table->peak_flops > 0 && table->peak_bytes > 0;
    const double teraflops = has_peaks ? table->peak_flops / 1e12 : fp32.expected,
                 gigabytes = has_peaks ? table->peak_bytes / 1e9 : memory.expected;
    const struct roof limit = roof_of(teraflops, gigabytes),
                      measured = roof_of(fp32.measured, memory.measured);
    if (!limit.is_known && !measured.is_known)
        return;
    struct plot plot = {html, {INFINITY, -INFINITY, -INFINITY, INFINITY}};
    include_roof(&plot, limit);
    include_roof(&plot, measured);
    VEC(struct dot) dots = {0};
    strings unplotted = {0};
    vec_each (row, table->results) {
        if (row->flops > 0 && row->bytes > 0 && row->measured > 0 && dots.count < MOST_DOTS) {
            const struct dot *dot =
                vec_add(html->arena, &dots, row, decades(row->flops / row->bytes),
                        decades(row->flops / row->measured / 1e6));
            include(&plot, dot->x, dot->y);
        } else if (row->flops > 0 || row->bytes > 0) {
            vec_push(html->arena, &unplotted, row->name);
        }
    }
    html_put(
        html,
        "<figure class=\"roofline\">\n<figcaption>Roofline</figcaption>\n<div tabindex=\"0\">"
        "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Roofline, with %zu workloads\">\n",
        WIDTH, HEIGHT, dots.count);
    put_axes(&plot);
    put_roof(&plot, measured, "measured");
    put_roof(&plot, limit, "limit");
    vec_each (dot, dots) {
        const double x = across(&plot, dot->x), y = down(&plot, dot->y);
        vec_add(html->arena, &plot.taken, x - 5, y - 5, x + 5, y + 5);
        html_put(html,
                 "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\"><title>%s: %.3g TFLOP/s at %.3g "
                 "operations a byte</title></circle>\n",
                 x, y, dot->row->name, pow(10, dot->y), pow(10, dot->x));
    }
    vec_each (dot, dots)
        put_label(&plot, across(&plot, dot->x), down(&plot, dot->y), dot->row->name);
    html_put(html, "</svg></div>\n<ul class=\"notes\">\n");
    put_key(html, "limit", has_peaks ? "the card's limits" : "expected", teraflops, gigabytes);
    put_key(html, "measured", "measured", fp32.measured, memory.measured);
    if (unplotted.count)
        html_put(html, "<li>not drawn, for want of a count of fp32 operations: %s</li>\n",
                 strings_join(html->arena, unplotted, "; "));
    html_put(html, "</ul>\n</figure>\n");
}
