#include "report/phrases.h"

const char *fix_standing(struct arena *arena, const struct fix *fix)
{
    return fix->hosts_probed
               ? text_format(arena, "%s on %lld host%s", confidence_names[fix->confidence],
                             (long long)fix->hosts_probed, text_plural((size_t)fix->hosts_probed))
               : confidence_names[fix->confidence];
}

const char *location_words(struct arena *arena, const struct location *location)
{
    text_buffer text = {0};
    text_print(arena, &text, "%s", location->file ? location->file : "an unknown place");
    if (location->line)
        text_print(arena, &text, ":%lld", (long long)location->line);
    if (location->function)
        text_print(arena, &text, ", in %s", location->function);
    return text_finish(text);
}

strings report_tally(struct arena *arena, const struct report *report)
{
    strings parts = {0};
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
    strings_addf(arena, &parts, "%.*f s", report->seconds < 0.1 ? 3 : 1, report->seconds);
    return parts;
}
