#include "cli/deliver.h"

#include "base/environment.h"
#include "report/render.h"
#include "system/files.h"
#include "system/host.h"

static bool wants_colour(enum stream stream)
{
    const char *no_colour = environment_get(host_environment(), "NO_COLOR");
    return output_is_terminal(stream) && !(no_colour && *no_colour) &&
           !text_equal(environment_get(host_environment(), "TERM"), "dumb");
}

bool deliver_is_fleeting(const struct options *options, enum stream stream)
{
    return options->format == FORMAT_TEXT && !options->output && output_is_terminal(stream);
}

int deliver_refusal(const char *format, ...)
{
    struct arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    output_complain("%s", text_vformat(arena, format, arguments));
    va_end(arguments);
    arena_destroy(arena);
    return STATUS_USAGE;
}

int deliver_text(const char *text, enum stream stream)
{
    int error = output_write_whole(stream, text);
    return error ? deliver_refusal("cannot write to standard %s: %s",
                                   stream == STREAM_OUT ? "output" : "error", strerror(error))
                 : STATUS_OK;
}

int deliver_load_report(struct arena *arena, const char *path, struct report *report)
{
    enum { LARGEST_REPORT = 1 << 30 };
    struct bytes json;
    *report = (struct report){0};
    const struct files *files = files_live(arena);
    int error = files_map(arena, files, files_import(arena, files, path), &json);
    const char *why = error                        ? files_error_text(error)
                      : json.size > LARGEST_REPORT ? "it is larger than 1 GiB"
                                                   : report_from_json(arena, json, report);
    return why ? deliver_refusal("cannot read the report %s: %s", path, why) : STATUS_OK;
}

static int status_of(const struct report *report, bool is_delivered)
{
    const struct run_section *run = report->run;
    if (run && run->status)
        return run->status > 0 && run->status <= UINT8_MAX ? (int)run->status : STATUS_ERROR_FOUND;
    if (!is_delivered || report->unreadable.count)
        return STATUS_USAGE;
    if (report->verdict == OUTCOME_ERROR ||
        (report->strict && report_count(report, SEVERITY_WARNING)))
        return STATUS_ERROR_FOUND;
    // A job that went well is not failed for what could not be checked.
    return report->verdict == OUTCOME_INCOMPLETE && (!run || run->never_started) ? STATUS_UNANSWERED
                                                                                 : STATUS_OK;
}

int deliver_saved_report(struct arena *arena, const struct options *options, struct report *report,
                         enum stream stream)
{
    report->strict |= options->is_strict;
    vec_each (message, report->unreadable)
        output_complain("%s", *message);
    const char *text = options->format == FORMAT_JSON ? report_to_json(arena, report)
                       : options->format == FORMAT_HTML
                           ? render_html(arena, report)
                           : render_text(arena, report, !options->output && wants_colour(stream));
    if (!options->output)
        return status_of(report, deliver_text(text, stream) == STATUS_OK);

    int error = output_save(arena, options->output, text);
    // A report that cannot be saved is shown in full, so that the result is not lost.
    deliver_text((error ? render_text : render_summary)(arena, report, wants_colour(STREAM_ERROR)),
                 STREAM_ERROR);
    if (error)
        output_complain("cannot write %s: %s", options->output, strerror(error));
    return status_of(report, !error);
}

int deliver_report(struct arena *arena, const struct options *options, struct report *report,
                   enum stream stream)
{
    report->made_by = text_format(arena, "jobdoctor %s %s", options->version, options->verb->name);
    report_round(report);
    return deliver_saved_report(arena, options, report, stream);
}
