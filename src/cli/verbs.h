// jobdoctor's commands. Each is wired up in a file of its own.
#pragma once

#include "cli/options.h"

extern const struct verb check_verb, libs_verb, agent_verb, explain_verb, show_verb;
extern const struct verb run_verb, gpu_verb;
