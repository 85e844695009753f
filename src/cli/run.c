#include "cli/deliver.h"
#include "cli/verbs.h"

static int run(struct arena *arena, const struct options *options)
{
    (void)arena;
    return deliver_refusal("this version has no `%s` command", options->verb->name);
}

const struct verb run_verb = {"run", .takes_command = true, .run = run};
