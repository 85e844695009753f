#include "cli/deliver.h"
#include "cli/verbs.h"

static int show(struct arena *arena, const struct options *options)
{
    struct report report;
    if (options->operands.count != 1)
        return deliver_refusal("show takes one saved report");
    int status = deliver_load_report(arena, options->operands.items[0], &report);
    return status ? status : deliver_saved_report(arena, options, &report, STREAM_OUT);
}

const struct verb show_verb = {"show",
                               "  jobdoctor show [OPTIONS] REPORT.json\n"
                               "      Render a saved report again.\n",
                               .run = show};
