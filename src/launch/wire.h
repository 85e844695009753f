// What passes between the front end and its agents. The errand is one word on the agent's command
// line. Answers come back as marked lines on the launcher's own output, among whatever else is
// there.
#pragma once

#include "base/map.h"
#include "facts/survey.h"

struct errand {
    const char *token; // marks this launch's answers
    int64_t segment;
    strings assignments, words; // the command that the agent stands in for
    strings launch_variables;   // from the launching shell: where libraries may be found
    const char *directory;      // where the job wants to start
    bool enters_directory;      // the launcher was told to start somewhere else
    const char *search_path;    // searched before PATH
    bool searches_directory, has_shell_fallback;
    bool seeks_fixes, lists_hidden;
    double seconds;
};

const char *errand_encode(struct arena *arena, const struct errand *errand);
bool errand_decode(struct arena *arena, const char *word, struct errand *errand);

// Launchers pass output on in blocks of a power of two, so lines of this size are never split.
enum { FRAME_SIZE = 512 };

// Lines of FRAME_SIZE bytes each. `sender` must differ between the agents of one launch.
strings answer_encode(struct arena *arena, const char *token, const char *sender,
                      const struct sighting *sighting);

struct answers {
    const char *token;
    sightings sightings;
    strings other_output; // the first lines that were not answers
    size_t garbled;       // answers that were begun and cannot be read
    struct map partial;
};

// Consumes the whole lines of `output`, and with `is_final` the rest too.
void answers_read(struct arena *arena, struct answers *answers, text_buffer *output, bool is_final);
