// Wildcards over the files being judged.
#pragma once

#include "system/files.h"

// What `pattern` matches below `directory`, which is taken literally. Names sort by version,
// newest first. Wildcards do not look into folders such as /tmp, where anyone can put things.
strings glob_below(struct arena *arena, const struct files *files, const char *directory,
                   const char *pattern);
