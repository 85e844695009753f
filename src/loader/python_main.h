// For the Python model's own files: from a command line to the code that it runs.
#pragma once

#include "loader/python_imports.h"
#include "loader/python_path.h"

struct python_command {
    struct python_flags flags;
    char mode; // 'c', 'm', 's' for a script, or 0 for none of them
    const char *subject;
    strings arguments;
};

struct python_command python_command_read(strings words);
// `extra` are the folders of PYTHONPATH.
void python_run_command(struct python *python, struct python_command command,
                        struct python_installation installation, strings extra);
