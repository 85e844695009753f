// The frame of the HTML page: the verdict, the order of the sections, and what was not checked.
#include "report/html_sections.h"
#include "report/phrases.h"
#include "report/render.h"

enum { MOST_HEADLINES = 8 };

// html.css, which the build embeds.
extern const unsigned char html_style[];

static const char *title_of(struct arena *arena, const struct report *report)
{
    const size_t errors = report_count(report, SEVERITY_ERROR),
                 warnings = report_count(report, SEVERITY_WARNING);
    if (report->blame)
        return blame_phrases[report->blame];
    switch (report->verdict) {
    case OUTCOME_ERROR:
        return text_format(arena, "%zu error%s found", errors, text_plural(errors));
    case OUTCOME_WARNING:
        return text_format(arena, "no error, but %zu warning%s", warnings, text_plural(warnings));
    case OUTCOME_INCOMPLETE:
        return "incomplete: the main question went unanswered";
    default:
        return "no fault was found";
    }
}

static const char *tone_of(const struct report *report)
{
    if (!report->blame || report->verdict == OUTCOME_ERROR)
        return verdict_names[report->verdict];
    return report->blame == BLAME_NONE      ? "ok"
           : report->blame == BLAME_UNKNOWN ? "incomplete"
                                            : "warning";
}

static void put_headlines(struct html *html, const struct report *report)
{
    // A lone finding stands right below, and says it itself.
    if (report->findings.count < 2)
        return;
    html_put(html, "<ol class=\"headlines\">\n");
    for (size_t i = 0; i < report->findings.count && i < MOST_HEADLINES; i++) {
        const struct finding *finding = &report->findings.items[i];
        const char *severity = severity_names[finding->severity];
        html_put(html,
                 "<li><span class=\"badge %s\">%s</span> <a href=\"#finding-%zu\">%s</a></li>\n",
                 severity, severity, i + 1, finding->summary);
    }
    if (report->findings.count > MOST_HEADLINES)
        html_put(html, "<li>and %zu more</li>\n", report->findings.count - MOST_HEADLINES);
    html_put(html, "</ol>\n");
}

static void put_tally(struct html *html, const struct report *report)
{
    struct arena *arena = html->arena;
    const struct run_section *run = report->run;
    strings parts = report_tally(arena, report);
    if (report->verdict == OUTCOME_INCOMPLETE)
        vec_insert(arena, &parts, 0, verdict_names[report->verdict]);
    if (run && run->status)
        strings_addf(arena, &parts, "the job ended with status %lld", (long long)run->status);
    if (run && run->ranks)
        strings_addf(arena, &parts, "%lld MPI call%s on %lld rank%s", (long long)run->calls,
                     text_plural((size_t)run->calls), (long long)run->ranks,
                     text_plural((size_t)run->ranks));
    if (run && run->mpi)
        vec_push(arena, &parts, run->mpi);
    if (report->not_checked.count)
        strings_addf(arena, &parts, "%zu thing%s not checked", report->not_checked.count,
                     text_plural(report->not_checked.count));
    html_put_lines(html, "tally", parts);
}

static void put_verdict(struct html *html, const struct report *report)
{
    html_put(html,
             "<header id=\"verdict\" class=\"%s\">\n<p "
             "class=\"maker\">%s</p>\n<h1><span>%s</span></h1>\n",
             tone_of(report), report->made_by ? report->made_by : "jobdoctor",
             title_of(html->arena, report));
    if (report->all_clear)
        html_put(html, "<p>%s</p>\n", report->all_clear);
    html_put_lines(html, "evidence", report->blame_evidence);
    put_headlines(html, report);
    put_tally(html, report);
    html_put(html, "</header>\n");
}

static void put_kernels(struct html *html, kernel_lists list)
{
    if (!list.count)
        return;
    html_begin_section(html, "gpu-code", "GPU code");
    html_put(html, "<ul>\n");
    vec_each (kernels, list)
        html_put(html, "<li><code>%s</code> has GPU code for %s</li>\n", kernels->path,
                 strings_join(html->arena, kernels->architectures, ", "));
    html_put(html, "</ul>\n");
    html_end_section(html);
}

static void put_gaps(struct html *html, const struct report *report)
{
    if (!report->not_checked.count && !report->unreadable.count)
        return;
    html_begin_section(html, "not-checked", "Not checked");
    html_put(html, "<ul class=\"gaps\">\n");
    vec_each (message, report->unreadable)
        html_put(html, "<li><b>%s</b></li>\n", *message);
    vec_each (gap, report->not_checked)
        html_put(html, "<li><b>%s</b> <span class=\"faint\">%s</span></li>\n", gap->what, gap->why);
    html_put(html, "</ul>\n");
    html_end_section(html);
}

static void put_sections(struct html *html, const struct report *report)
{
    html_put_findings(html, report);
    html_put_hosts(html, report);
    html_put_cycles(html, report);
    html_put_libraries(html, report);
    put_kernels(html, report->kernels);
    if (report->run && report->run->time)
        html_put_time(html, report->run->time);
    if (report->gpu)
        html_put_cards(html, report->gpu);
    if (report->run)
        html_put_messages(html, report->run);
    put_gaps(html, report);
}

const char *render_html(struct arena *arena, const struct report *report)
{
    struct html page = {arena}, body = {arena};
    put_sections(&body, report);
    // The empty icon keeps a browser from asking a ticket server for one.
    html_put(&page,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<link rel=\"icon\" href=\"data:,\">\n<title>jobdoctor: %s</title>\n<style>\n",
             report->verdict == OUTCOME_ERROR && report->findings.count
                 ? report->findings.items[0].summary
                 : title_of(arena, report));
    text_put(arena, &page.text, html_style, strlen((const char *)html_style));
    html_put(&page, "</style>\n</head>\n<body>\n");
    put_verdict(&page, report);
    if (body.contents.count > 1) {
        html_put(&page, "<nav aria-label=\"Sections\">\n");
        vec_each (heading, body.contents)
            html_put(&page, "<a href=\"#%s\">%s</a>\n", heading->id, heading->title);
        html_put(&page, "</nav>\n");
    }
    html_put(&page, "<main>\n");
    text_put(arena, &page.text, body.text.items, body.text.count);
    html_put(&page, "</main>\n</body>\n</html>\n");
    return text_finish(page.text);
}
