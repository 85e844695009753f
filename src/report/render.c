#include "report/render.h"

#include "base/map.h"
#include "report/page.h"

enum { MOST_GAPS = 12, MOST_HEADLINES = 5, DEEPEST_INDENT = 40 };

static void put_headline(struct page *page, const struct finding *finding)
{
    static const char *const styles[] = {RED, YELLOW, CYAN};
    page_put(page, styles[finding->severity], "%s[%s]", severity_names[finding->severity],
             finding->code);
    page_put(page, BOLD, ": %s", finding->summary);
    page_end_line(page);
}

static void put_blame(struct page *page, const struct report *report)
{
    if (!report->blame)
        return;
    page_put(page,
             report->blame == BLAME_NONE      ? GREEN
             : report->blame == BLAME_UNKNOWN ? YELLOW
                                              : RED,
             "verdict");
    page_put(page, BOLD, ": %s", blame_phrases[report->blame]);
    page_end_line(page);
}

static void put_verdict(struct page *page, const struct report *report)
{
    put_blame(page, report);
    vec_each (line, report->blame_evidence) {
        page_put(page, NULL, "  %s", *line);
        page_end_line(page);
    }
    if (report->blame)
        page_end_line(page);
}

static void put_fix(struct page *page, const struct fix *fix, struct map *commands_shown)
{
    page_put(page, NULL, "  ");
    const char *style = fix->confidence == CONFIDENCE_SUGGESTED ? BOLD : GREEN;
    if (fix->hosts_probed)
        page_put(page, style, "fix (%s on %lld host%s):", confidence_names[fix->confidence],
                 (long long)fix->hosts_probed, text_plural((size_t)fix->hosts_probed));
    else
        page_put(page, style, "fix (%s):", confidence_names[fix->confidence]);
    bool is_repeat = fix->command && !map_mark(page->arena, commands_shown, fix->command);
    if (fix->command && !is_repeat) {
        page_end_line(page);
        page_put(page, NULL, "    %s", fix->command);
        page_end_line(page);
        page_put(page, FAINT, "    # %s", fix->text);
    } else {
        page_put(page, NULL, " %s", is_repeat ? "the command above cures this too" : fix->text);
    }
    page_end_line(page);
}

static void put_location(struct page *page, const struct location *location)
{
    page_put(page, NULL, "  at %s", location->file ? location->file : "an unknown place");
    if (location->line)
        page_put(page, NULL, ":%lld", (long long)location->line);
    if (location->function)
        page_put(page, NULL, ", in %s", location->function);
    if (location->label)
        page_put(page, FAINT, " (%s)", location->label);
    page_end_line(page);
}

static void put_finding(struct page *page, const struct finding *finding,
                        struct map *commands_shown)
{
    put_headline(page, finding);
    vec_each (line, finding->evidence) {
        page_put(page, NULL, "  %s", *line);
        page_end_line(page);
    }
    vec_each (location, finding->locations)
        put_location(page, location);
    vec_each (fix, finding->fixes)
        put_fix(page, fix, commands_shown);
    page_end_line(page);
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
        page_put(page, NULL, "%s%s%s => ", indent, is_last ? "`-- " : "|-- ", object->name);
        page_put(page, object->path ? NULL : RED, "%s", object->path ? object->path : "not loaded");
        if (object->found_by)
            page_put(page, FAINT, " (%s)", object->found_by);
        page_end_line(page);
        vec_each (hidden, object->hides) {
            page_put(page, NULL, "%s  ", inner);
            page_put(page, YELLOW, "hides %s", *hidden);
            page_end_line(page);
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
    page_put(page, BOLD, "%s", tree->target);
    page_end_line(page);
    vec_each (object, tree->objects)
        put_branches(page, &by_parent, object->needed_by, "");
    page_end_line(page);
}

static void put_gaps(struct page *page, gaps list)
{
    for (size_t i = 0; i < list.count && i <= MOST_GAPS; i++) {
        page_put(page, FAINT, "not checked:");
        if (i < MOST_GAPS || list.count == i + 1)
            page_put(page, NULL, " %s (%s)", list.items[i].what, list.items[i].why);
        else
            page_put(page, NULL, " %zu more, which --format json lists", list.count - i);
        page_end_line(page);
    }
}

static void put_footer(struct page *page, const struct report *report)
{
    struct arena *arena = page->arena;
    strings parts = {0};
    if (report->all_clear) {
        page_put(page, GREEN, "ok");
        page_put(page, NULL, ": %s", report->all_clear);
        page_end_line(page);
    }
    if (report->verdict == OUTCOME_INCOMPLETE)
        page_put(page, YELLOW, "incomplete: ");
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
    page_put(page, NULL, "%s", strings_join(arena, parts, ", "));
    if (report->findings.count)
        page_put(page, NULL, " More: jobdoctor explain %s", report->findings.items[0].code);
    page_end_line(page);
}

const char *render_text(struct arena *arena, const struct report *report, bool colour)
{
    struct page page = {arena, colour, {0}};
    struct map commands_shown = {0};
    put_verdict(&page, report);
    vec_each (finding, report->findings)
        put_finding(&page, finding, &commands_shown);
    vec_each (tree, report->trees)
        put_tree(&page, tree);
    vec_each (kernels, report->kernels) {
        page_put(&page, NULL, "%s has GPU code for %s", kernels->path,
                 strings_join(arena, kernels->architectures, ", "));
        page_end_line(&page);
    }
    if (report->run)
        run_section_render(&page, report->run);
    if (report->gpu)
        gpu_section_render(&page, report->gpu);
    put_gaps(&page, report->not_checked);
    put_footer(&page, report);
    return text_finish(page.text);
}

const char *render_summary(struct arena *arena, const struct report *report, bool colour)
{
    struct page page = {arena, colour, {0}};
    put_blame(&page, report);
    for (size_t i = 0; i < report->findings.count && i < MOST_HEADLINES; i++)
        put_headline(&page, &report->findings.items[i]);
    put_footer(&page, report);
    return text_finish(page.text);
}
