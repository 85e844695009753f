#include "report/render.h"

#include "base/map.h"

enum { MOST_GAPS = 12, MOST_HEADLINES = 5, DEEPEST_INDENT = 40 };

#define BOLD "1"
#define FAINT "2"
#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"
#define CYAN "1;36"

struct page {
    struct arena *arena;
    bool colour;
    text_buffer text;
};

// `style` may be NULL.
static void put(struct page *page, const char *style, const char *format, ...) PRINTF_LIKE(3);
static void put(struct page *page, const char *style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_printable(page->arena, text_vformat(page->arena, format, arguments));
    va_end(arguments);
    if (style && page->colour)
        text_print(page->arena, &page->text, "\033[%sm%s\033[0m", style, text);
    else
        text_put(page->arena, &page->text, text, strlen(text));
}

static void end_line(struct page *page)
{
    text_put(page->arena, &page->text, "\n", 1);
}

static void put_headline(struct page *page, const struct finding *finding)
{
    static const char *const styles[] = {RED, YELLOW, CYAN};
    put(page, styles[finding->severity], "%s[%s]", severity_names[finding->severity],
        finding->code);
    put(page, BOLD, ": %s", finding->summary);
    end_line(page);
}

static void put_fix(struct page *page, const struct fix *fix, struct map *commands_shown)
{
    put(page, NULL, "  ");
    const char *style = fix->confidence == CONFIDENCE_SUGGESTED ? BOLD : GREEN;
    if (fix->hosts_probed)
        put(page, style, "fix (%s on %lld host%s):", confidence_names[fix->confidence],
            (long long)fix->hosts_probed, text_plural((size_t)fix->hosts_probed));
    else
        put(page, style, "fix (%s):", confidence_names[fix->confidence]);
    bool is_repeat = fix->command && !map_mark(page->arena, commands_shown, fix->command);
    if (fix->command && !is_repeat) {
        end_line(page);
        put(page, NULL, "    %s", fix->command);
        end_line(page);
        put(page, FAINT, "    # %s", fix->text);
    } else {
        put(page, NULL, " %s", is_repeat ? "the command above cures this too" : fix->text);
    }
    end_line(page);
}

static void put_finding(struct page *page, const struct finding *finding,
                        struct map *commands_shown)
{
    put_headline(page, finding);
    vec_each (line, finding->evidence) {
        put(page, NULL, "  %s", *line);
        end_line(page);
    }
    vec_each (fix, finding->fixes)
        put_fix(page, fix, commands_shown);
    end_line(page);
}

typedef VEC(const struct object *) branches;

// NOLINTNEXTLINE(misc-no-recursion): each list of branches is taken once
static void put_branches(struct page *page, struct map *by_parent, const char *parent,
                         const char *indent)
{
    branches *list = map_get(by_parent, parent);
    if (!list)
        return;
    *map_slot(page->arena, by_parent, parent) = NULL;
    vec_each (item, *list) {
        const struct object *object = *item;
        bool is_last = item == &vec_last(*list);
        const char *inner =
            strlen(indent) > (size_t)4 * DEEPEST_INDENT
                ? indent
                : text_format(page->arena, "%s%s", indent, is_last ? "    " : "|   ");
        put(page, NULL, "%s%s%s => ", indent, is_last ? "`-- " : "|-- ", object->name);
        put(page, object->path ? NULL : RED, "%s", object->path ? object->path : "not loaded");
        if (object->found_by)
            put(page, FAINT, " (%s)", object->found_by);
        end_line(page);
        vec_each (hidden, object->hides) {
            put(page, NULL, "%s  ", inner);
            put(page, YELLOW, "hides %s", *hidden);
            end_line(page);
        }
        if (object->path)
            put_branches(page, by_parent, object->path, inner);
    }
}

// Each object stands under the one that first asked for it.
static void put_tree(struct page *page, const struct tree *tree)
{
    struct map by_parent = {0};
    vec_each (object, tree->objects) {
        branches **list = (branches **)map_slot(page->arena, &by_parent, object->needed_by);
        if (!*list)
            *list = arena_alloc(page->arena, sizeof **list);
        vec_push(page->arena, *list, object);
    }
    put(page, BOLD, "%s", tree->target);
    end_line(page);
    vec_each (object, tree->objects)
        put_branches(page, &by_parent, object->needed_by, "");
    end_line(page);
}

static void put_gaps(struct page *page, gaps list)
{
    for (size_t i = 0; i < list.count && i <= MOST_GAPS; i++) {
        put(page, FAINT, "not checked:");
        if (i < MOST_GAPS || list.count == i + 1)
            put(page, NULL, " %s (%s)", list.items[i].what, list.items[i].why);
        else
            put(page, NULL, " %zu more, which --format json lists", list.count - i);
        end_line(page);
    }
}

static void put_footer(struct page *page, const struct report *report)
{
    struct arena *arena = page->arena;
    strings parts = {0};
    if (report->all_clear) {
        put(page, GREEN, "ok");
        put(page, NULL, ": %s", report->all_clear);
        end_line(page);
    }
    if (report->verdict == OUTCOME_INCOMPLETE)
        put(page, YELLOW, "incomplete: ");
    for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++) {
        size_t count = report_count(report, severity);
        if (count || (severity == SEVERITY_ERROR && !report_count(report, SEVERITY_WARNING)))
            strings_addf(arena, &parts, "%zu %s%s", count, severity_names[severity],
                         text_plural(count));
    }
    if (report->hosts.count)
        strings_addf(arena, &parts, "%zu host%s", report->hosts.count,
                     text_plural(report->hosts.count));
    if (report->files)
        strings_addf(arena, &parts, "%lld file%s", (long long)report->files,
                     text_plural((size_t)report->files));
    if (report->unreadable.count)
        strings_addf(arena, &parts, "%zu unreadable", report->unreadable.count);
    strings_addf(arena, &parts, "%.*f s.", report->seconds < 0.1 ? 3 : 1, report->seconds);
    put(page, NULL, "%s", strings_join(arena, parts, ", "));
    if (report->findings.count)
        put(page, NULL, " More: jobdoctor explain %s", report->findings.items[0].code);
    end_line(page);
}

const char *render_text(struct arena *arena, const struct report *report, bool colour)
{
    struct page page = {arena, colour, {0}};
    struct map commands_shown = {0};
    vec_each (finding, report->findings)
        put_finding(&page, finding, &commands_shown);
    vec_each (tree, report->trees)
        put_tree(&page, tree);
    put_gaps(&page, report->not_checked);
    put_footer(&page, report);
    return text_finish(page.text);
}

const char *render_summary(struct arena *arena, const struct report *report, bool colour)
{
    struct page page = {arena, colour, {0}};
    for (size_t i = 0; i < report->findings.count && i < MOST_HEADLINES; i++)
        put_headline(&page, &report->findings.items[i]);
    put_footer(&page, report);
    return text_finish(page.text);
}
