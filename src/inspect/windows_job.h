// `check` on a Windows command.
#pragma once

#include "facts/survey.h"
#include "system/files.h"

struct windows_job {
    const struct files *files;
    strings environment; // before `assignments`
    strings assignments, words;
    bool wants_tree;
    bool reveals; // the report is not saved, so it may hold secrets
};

// Whether the files are those of Windows, or the first word is a Windows program.
bool windows_job_is_meant(struct arena *arena, const struct windows_job *job);
void windows_job_survey(struct arena *arena, const struct windows_job *job, struct survey *survey);
