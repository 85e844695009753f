// Each finding, with its fixes before its evidence.
#include "base/map.h"
#include "base/ranges.h"
#include "report/html_sections.h"
#include "report/phrases.h"

static void put_fix(struct html *html, const struct fix *fix)
{
    static const char *const meanings[] = {
        [CONFIDENCE_SUGGESTED] = "not tried",
        [CONFIDENCE_VERIFIED] = "tried on a model of the loader",
        [CONFIDENCE_CONFIRMED] = "probed through the real launcher",
    };
    html_put(html, "<div class=\"fix %s\">\n<p><b>Fix:</b> %s</p>\n",
             confidence_names[fix->confidence], fix->text);
    if (fix->command)
        html_put(html, "<pre class=\"whole\" title=\"A click selects it all\">%s</pre>\n",
                 fix->command);
    html_put(html, "<p class=\"faint\"><b>%s</b>: %s</p>\n</div>\n", fix_standing(html->arena, fix),
             meanings[fix->confidence]);
}

static void put_evidence(struct html *html, const struct finding *finding)
{
    html_put_lines(html, "evidence", finding->evidence);
    if (!finding->locations.count && !finding->hosts.count && !finding->ranks.count)
        return;
    html_put(html, "<dl>\n");
    if (finding->locations.count)
        html_put(html, "<dt>At</dt>\n");
    vec_each (location, finding->locations) {
        html_put(html, "<dd><code>%s</code>", location_words(html->arena, location));
        if (location->label)
            html_put(html, " <span class=\"faint\">(%s)</span>", location->label);
        html_put(html, "</dd>\n");
    }
    if (finding->hosts.count) {
        html_put(html, "<dt>Host%s</dt><dd>", text_plural(finding->hosts.count));
        html_put_ranges(html, ranges_of_hosts(html->arena, finding->hosts));
        html_put(html, "</dd>\n");
    }
    if (finding->ranks.count) {
        numbers ranks = vec_clone(html->arena, finding->ranks);
        numbers_sort_unique(&ranks);
        html_put(html, "<dt>Rank%s</dt><dd>", text_plural(ranks.count));
        html_put_ranges(html, ranges_of_numbers(html->arena, ranks));
        html_put(html, "</dd>\n");
    }
    html_put(html, "</dl>\n");
}

// What `explain` says, since whoever reads the page may not have jobdoctor.
static void put_explanation(struct html *html, const struct code_entry *entry)
{
    html_put(html, "<details class=\"explanation\"><summary>About %s: %s</summary>\n<p>",
             entry->name, entry->title);
    const strings lines = text_fields(html->arena, entry->page, "\n");
    vec_each (line, lines) {
        if (!**line)
            html_put(html, "</p>\n<p>");
        else if (**line == ' ')
            html_put(html, "<code class=\"line\">%s</code>", *line);
        else
            html_put(html, "%s\n", *line);
    }
    html_put(html, "</p>\n</details>\n");
}

static void put_finding(struct html *html, const struct finding *finding, size_t number)
{
    const char *severity = severity_names[finding->severity];
    html_put(html,
             "<article id=\"finding-%zu\" class=\"finding %s\">\n"
             "<p class=\"labels\"><span class=\"badge %s\">%s</span> <code>%s</code>",
             number, severity, severity, severity, finding->code);
    if (finding->blame)
        html_put(html, " <span>blame: %s</span>", blame_names[finding->blame]);
    if (finding->share > 0)
        html_put(html, " <span>%.0f%% of the run</span>", html_percent(finding->share, 1));
    if (finding->chain)
        html_put(html, " <a href=\"#chain-%zu\">see the libraries</a>", number);
    if (finding->cycle.count)
        html_put(html, " <a href=\"#cycle-%zu\">see the cycle</a>", number);
    html_put(html, "</p>\n<h3>%s</h3>\n", finding->summary);
    vec_each (fix, finding->fixes)
        put_fix(html, fix);
    put_evidence(html, finding);
}

void html_put_findings(struct html *html, const struct report *report)
{
    if (!report->findings.count)
        return;
    struct map explained = {0};
    html_begin_section(html, "findings", "Findings and fixes");
    vec_each (finding, report->findings) {
        put_finding(html, finding, html_finding_number(report, finding));
        const struct code_entry *entry = code_named(finding->code);
        if (entry && map_mark(html->arena, &explained, entry->name))
            put_explanation(html, entry);
        html_put(html, "</article>\n");
    }
    html_end_section(html);
}
