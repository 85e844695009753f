#include "report/render.h"

#include "base/map.h"
#include "report/branches.h"
#include "report/page.h"
#include "report/phrases.h"

enum { MOST_GAPS = 12, MOST_HEADLINES = 5 };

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
    page_put(page, style, "fix (%s):", fix_standing(page->arena, fix));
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
    page_put(page, NULL, "  at %s", location_words(page->arena, location));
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

static void put_tree(struct page *page, const struct tree *tree)
{
    enum { STEP = 4 };
    char indent[STEP * (DEEPEST_BRANCH + 1)];
    page_put(page, BOLD, "%s", tree->target);
    page_end_line(page);
    const branches list = branches_of(page->arena, tree->objects);
    vec_each (branch, list) {
        const struct object *object = branch->object;
        const int width = STEP * (int)branch->depth;
        memset(indent + width, ' ', STEP);
        indent[width] = branch->is_last ? ' ' : '|';
        page_put(page, NULL, "%.*s%s%s => ", width, indent, branch->is_last ? "`-- " : "|-- ",
                 object->name);
        page_put(page, object->path ? NULL : RED, "%s", object->path ? object->path : "not loaded");
        if (object->found_by)
            page_put(page, FAINT, " (%s)", object->found_by);
        page_end_line(page);
        vec_each (hidden, object->hides) {
            page_put(page, NULL, "%.*s  ", width + STEP, indent);
            page_put(page, YELLOW, "hides %s", *hidden);
            page_end_line(page);
        }
    }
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
    if (report->all_clear) {
        page_put(page, GREEN, "ok");
        page_put(page, NULL, ": %s", report->all_clear);
        page_end_line(page);
    }
    if (report->verdict == OUTCOME_INCOMPLETE)
        page_put(page, YELLOW, "incomplete: ");
    page_put(page, NULL, "%s.", strings_join(arena, report_tally(arena, report), ", "));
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
