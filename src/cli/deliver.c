#include "cli/deliver.h"

#include "base/environment.h"
#include "report/render.h"
#include "system/host.h"
#include "system/output.h"

static bool wants_colour(enum stream stream)
{
    const char *no_colour = environment_get(host_environment(), "NO_COLOR");
    return output_is_terminal(stream) && !(no_colour && *no_colour) &&
           !text_equal(environment_get(host_environment(), "TERM"), "dumb");
}

bool deliver_is_fleeting(const struct options *options)
{
    return options->format == FORMAT_TEXT && !options->output && output_is_terminal(STREAM_OUT);
}

enum status deliver_text(const char *text)
{
    int error = output_write(STREAM_OUT, text, strlen(text));
    if (error)
        output_complain("cannot write to standard output: %s", strerror(error));
    return error ? STATUS_USAGE : STATUS_OK;
}

static enum status status_of(const struct options *options, const struct report *report)
{
    if (report->unreadable.count)
        return STATUS_USAGE;
    if (report->verdict == OUTCOME_ERROR ||
        (options->is_strict && report_count(report, SEVERITY_WARNING)))
        return STATUS_ERROR_FOUND;
    return report->verdict == OUTCOME_INCOMPLETE ? STATUS_UNANSWERED : STATUS_OK;
}

enum status deliver_report(struct arena *arena, const struct options *options,
                           const struct report *report)
{
    vec_each (message, report->unreadable)
        output_complain("%s", *message);
    const char *text =
        options->format == FORMAT_JSON
            ? report_to_json(arena, report)
            : render_text(arena, report, !options->output && wants_colour(STREAM_OUT));
    if (!options->output)
        return deliver_text(text) == STATUS_OK ? status_of(options, report) : STATUS_USAGE;

    int error = output_save(arena, options->output, text);
    // A report that cannot be saved is shown in full, so that the result is not lost.
    const char *shown =
        (error ? render_text : render_summary)(arena, report, wants_colour(STREAM_ERROR));
    output_write(STREAM_ERROR, shown, strlen(shown));
    if (error)
        output_complain("cannot write %s: %s", options->output, strerror(error));
    return error ? STATUS_USAGE : status_of(options, report);
}
