// Host files, app files and argument files that were saved in a form that their reader misreads.
#pragma once

#include "facts/survey.h"
#include "launch/line.h"

// Each gives NULL for a file in good form.
const struct misread_file *file_form_of_app_file(struct arena *arena,
                                                 const struct launch_line *line, const char *path,
                                                 struct bytes content);
// The launcher itself reads these in a probe, so it has the last word.
const struct misread_file *file_form_of_host_files(struct arena *arena,
                                                   const struct launch_line *line, bool has_failed);
const struct misread_file *file_form_of_java_arguments(struct arena *arena,
                                                       const struct launch_line *line);
