#include "cli/deliver.h"
#include "cli/verbs.h"

static int explain(struct arena *arena, const struct options *options)
{
    const strings operands = options->operands;
    if (operands.count > 1)
        return deliver_refusal("explain takes one code");
    const struct code_entry *entry = operands.count ? code_named(operands.items[0]) : NULL;
    if (operands.count && !entry)
        return deliver_refusal("there is no code \"%s\"; `jobdoctor explain` lists them",
                               operands.items[0]);
    text_buffer text = {0};
    if (entry)
        text_print(arena, &text, "%s: %s\n\n%s\n", entry->name, entry->title, entry->page);
    for (int code = 0; !entry && code < CODE_COUNT; code++)
        text_print(arena, &text, "%-28s%s\n", code_entries[code].name, code_entries[code].title);
    return deliver_text(text_finish(text), STREAM_OUT);
}

const struct verb explain_verb = {"explain",
                                  "  jobdoctor explain [CODE]\n"
                                  "      The page for a finding, or the list of codes.\n",
                                  .run = explain};
