#include "cli/deliver.h"
#include "cli/verbs.h"
#include "inspect/log_scan.h"
#include "rules/log_messages.h"
#include "rules/log_rules.h"
#include "system/host.h"

static int explain_log(struct arena *arena, const struct options *options, const char *path)
{
    const double start = host_clock();
    struct log log;
    const char *why =
        log_scan_file(arena, path, log_messages_queries(arena), host_environment(), &log);
    if (why && !strpbrk(path, "./\\") && !text_equal(path, "-"))
        return deliver_refusal("there is no code \"%s\", and no such log can be read (%s); "
                               "`jobdoctor explain` lists the codes",
                               path, why);
    if (why)
        return deliver_refusal("cannot read the log %s: %s", path, why);
    struct report report = log_judge(arena, &log);
    report.seconds = host_clock() - start;
    return deliver_report(arena, options, &report, STREAM_OUT);
}

static int explain(struct arena *arena, const struct options *options)
{
    const strings operands = options->operands;
    if (operands.count > 1)
        return deliver_refusal("explain takes one code or one log; for several logs, try "
                               "cat FILE... | jobdoctor explain -");
    const struct code_entry *entry = operands.count ? code_named(operands.items[0]) : NULL;
    if (operands.count && !entry)
        return explain_log(arena, options, operands.items[0]);
    text_buffer text = {0};
    if (entry)
        text_print(arena, &text, "%s: %s\n\n%s\n", entry->name, entry->title, entry->page);
    for (int code = 0; !entry && code < CODE_COUNT; code++)
        text_print(arena, &text, "%-28s%s\n", code_entries[code].name, code_entries[code].title);
    return deliver_text(text_finish(text), STREAM_OUT);
}

const struct verb explain_verb = {
    "explain",
    "  jobdoctor explain [OPTIONS] LOGFILE\n"
    "      The likely cause in a job's log (- for standard input), and how to settle it.\n"
    "  jobdoctor explain [CODE]\n"
    "      The page for a finding, or the list of codes.\n",
    .run = explain};
