// An environment as a list of NAME=VALUE strings. Changes return a new list.
#pragma once

#include "base/text.h"

const char *environment_get(strings environment, const char *name);
// A NULL value removes the variable.
strings environment_with(struct arena *arena, strings environment, const char *name,
                         const char *value);
strings environment_assign(struct arena *arena, strings environment, const char *assignment);

// The NAME of a word that a shell would take as NAME=VALUE, or NULL.
const char *assignment_name(struct arena *arena, const char *word);

// The assignments whose names say that their values are secret.
strings environment_secrets(struct arena *arena, strings environment);
