// Files of /proc and /sys, which have no size and cannot be mapped.
#pragma once

#include "base/text.h"

// The file's start, as far as 256 KiB; empty if it cannot be read. A NUL follows the bytes.
struct bytes kernel_file_read(struct arena *arena, const char *path);
// Its first line, or "".
const char *kernel_file_line(struct arena *arena, const char *path) NEVER_NULL;
// The number after `key` on the first line that starts with it, or 0.
double kernel_file_value(struct arena *arena, const char *path, const char *key);
