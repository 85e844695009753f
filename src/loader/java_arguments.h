// How Java splits options into words, which is not quite how a shell does.
#pragma once

#include "base/text.h"

// An @argfile. It has comments, and between quotes of either kind a backslash escapes.
strings java_split_file(struct arena *arena, struct bytes content);
// JAVA_TOOL_OPTIONS and its kin, where only quotes are special.
strings java_split_variable(struct arena *arena, const char *value);
