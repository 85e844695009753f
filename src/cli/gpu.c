#include "cli/deliver.h"
#include "cli/verbs.h"

static int gpu(struct arena *arena, const struct options *options)
{
    (void)arena;
    return deliver_refusal("this version has no `%s` command", options->verb->name);
}

const struct verb gpu_verb = {"gpu", .takes_command = true, .run = gpu};
