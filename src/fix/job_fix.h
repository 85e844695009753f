// Turns the ranks' remedies and the rules' wishes into one command line, probing each step.
#pragma once

#include "launch/attempt.h"

// What the rules make of a survey.
typedef struct appraisal appraiser(struct arena *arena, const struct survey *survey);

struct job_fixer {
    const struct probe *probe;
    bool may_launch;
    bool reveals; // the command may hold secret values
    appraiser *appraise;
};

// Sets survey->job_fix and survey->granted, if some line leaves no error.
void job_fix_find(const struct job_fixer *fixer, struct survey *survey);

// The line with one wish granted, and not tried. NULL if the line has no way to say it.
struct fix *job_fix_suggest(const struct job_fixer *fixer, const struct survey *survey,
                            struct wish wish);
