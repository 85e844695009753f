// Signs that the loader is about to end a starting program, of which it gives no notice itself.
#pragma once

#include <link.h>
#include <stdbool.h>

// `path` is about to be tried in the default search. `preloads` may be NULL.
bool doom_in_search(const char *path, const char *preloads);
// Whether the new object and an earlier one disagree on a symbol version.
bool doom_in_versions(const struct link_map *object);
