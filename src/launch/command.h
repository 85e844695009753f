// A command for one process: assignments, wrappers, the application and its arguments.
#pragma once

#include "facts/loading.h"
#include "launch/wrappers.h"

struct command {
    strings assignments; // NAME=VALUE, as a shell takes them before the first word
    strings words;
};

// The command of a user who typed `words` in a shell, where they may start with NAME=VALUE.
struct command command_as_typed(struct arena *arena, strings assignments, strings words);

// Finds the first word after the wrappers. Returns why that is unclear, or NULL.
const char *command_find_application(struct arena *arena, strings *words, size_t *at);

// Whether one of its `env` wrappers decides the variable, so that setting it outside is in vain.
bool command_controls(struct arena *arena, struct command command, const char *name);

// The command with the variable set where the application will see it.
struct command command_with_variable(struct arena *arena, struct command command, const char *name,
                                     const char *value);

// Applies EDIT_PROGRAM, EDIT_RUN_WITH or EDIT_OPTION. Other edits leave the command as it is.
struct command command_with_edit(struct arena *arena, struct command command, struct edit edit);

// The command without the wrappers of that name.
struct command command_without_wrapper(struct arena *arena, struct command command,
                                       const char *name);

// The value of a list variable after the edits that name it.
const char *variable_after_edits(struct arena *arena, const char *name, const char *value,
                                 edits list);
bool edit_sets_variable(struct edit edit);
