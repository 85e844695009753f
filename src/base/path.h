// Paths as text. Nothing here looks at a file system.
#pragma once

#include "base/text.h"

// An empty `directory` or an absolute `name` gives `name` itself.
const char *path_join(struct arena *arena, const char *directory, const char *name) NEVER_NULL;
// "." for a bare name. Both take NULL, which a fact may hold, as empty.
const char *path_directory(struct arena *arena, const char *path) NEVER_NULL;
const char *path_name(const char *path) NEVER_NULL;
// "C:\..." and its kin. In such a path, the two above take a backslash for a slash.
bool path_has_drive(const char *path);
// Removes ".", ".." and repeated slashes from an absolute path, without regard to links.
const char *path_normalise(struct arena *arena, const char *path) NEVER_NULL;
// The part of `path` below `directory`, from its slash on ("" for the directory itself), or NULL.
const char *path_below(const char *path, const char *directory);
