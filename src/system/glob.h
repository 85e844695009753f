// Wildcards over the files being judged.
#pragma once

#include "system/files.h"

// What `pattern` matches below `directory`, which is taken literally. Names sort by version,
// newest first. Wildcards do not look into folders such as /tmp, where anyone can put things.
strings glob_below(struct arena *arena, const struct files *files, const char *directory,
                   const char *pattern);

// The files at any depth below `directory` whose names match one of the space-separated `patterns`.
// Stops after `most_entries` of any kind, and does not follow links to folders.
strings glob_walk(struct arena *arena, const struct files *files, const char *directory,
                  const char *patterns, size_t most_entries);
