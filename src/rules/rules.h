// From facts to findings. Every rule is a pure function of the survey.
#pragma once

#include "facts/survey.h"
#include "report/report.h"

struct report rules_judge(struct arena *arena, const struct survey *survey, bool wants_trees);

// What a fix would have to change, and how many errors there are.
struct appraisal rules_appraise(struct arena *arena, const struct survey *survey);

// One for each topic.
void rules_launch(struct arena *arena, const struct survey *survey, struct report *report);
void rules_loading(struct arena *arena, const struct survey *survey, struct report *report);

// Whether the fault is only a symptom of the rank's missing working directory.
bool rules_blame_directory(const struct sighting *sighting, const struct fault *fault);
