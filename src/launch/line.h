// A job's command line, taken apart:
//   ASSIGNMENTS WRAPPERS LAUNCHER  OPTIONS OUTER COMMAND  :  OPTIONS OUTER COMMAND ...
#pragma once

#include "launch/command.h"
#include "launch/option.h"

struct segment {
    launch_options options;
    strings outer; // words before a marked application, which a probe really runs
    struct command command;
};

struct launch_line {
    struct command front; // up to and including the launcher's word; empty without a launcher
    const struct launcher *launcher;
    const char *launcher_path;
    VEC(struct segment) segments;
    const struct misread_file *misread_app_file; // the segments are then not what the user meant

    // What the launcher, or the first outer word, is started with.
    strings start_words;
    strings environment;
    const struct files *files;
};

// `marks` are the words that the user has marked as applications.
// Returns why the line cannot be followed, or NULL.
const char *line_read(struct arena *arena, const struct files *files, strings environment,
                      struct command whole, strings marks, struct launch_line *line);

// Whether only starting something can show what the application would see.
bool line_needs_probe(const struct launch_line *line);

// Whether starting it would first ask the scheduler for hosts.
bool line_needs_allocation(const struct launch_line *line);

struct launch_line line_clone(struct arena *arena, const struct launch_line *line);

// The last value that an option with this role has in the segment, or NULL.
const char *segment_value(const struct segment *segment, enum option_role role);
// Where its ranks are meant to start.
const char *segment_directory(struct arena *arena, const struct launch_line *line,
                              const struct segment *segment);
// The value that the line gives one of Open MPI's parameters, or NULL.
const char *line_parameter(const struct launch_line *line, const char *name);
// Whether an option is spelled so, dashes aside.
bool line_has_option(const struct launch_line *line, const char *names);
