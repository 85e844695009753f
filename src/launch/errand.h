// What an agent is asked to do. It travels as one word on the agent's command line.
#pragma once

#include "base/text.h"

struct errand {
    const char *token; // marks this launch's answers
    int64_t segment;
    strings assignments, words; // the command that the agent stands in for
    strings launch_variables;   // from the launching shell: where libraries may be found
    const char *directory;      // where the job wants to start
    bool enters_directory;      // the launcher was told to start somewhere else
    const char *search_path;    // searched before PATH
    bool searches_directory, has_shell_fallback;
    bool lists_hidden;
    bool spares_driver;   // the job itself is running, so no GPU probe is started
    bool measures_gpus;   // in place of checking the command, whose words then say how
    bool tells_limits;    // only that, to the agent that started it behind the command's wrappers
    const char *launcher; // its name, if it is known
    double seconds;
};

const char *errand_encode(struct arena *arena, const struct errand *errand);
bool errand_decode(struct arena *arena, const char *word, struct errand *errand);
