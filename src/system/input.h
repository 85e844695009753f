// A file or pipe that is read once, piece by piece. Functions return 0 or an errno value.
#pragma once

#include "base/arena.h"

// "-" is standard input. The file is closed with the arena.
int input_open(struct arena *arena, const char *path, int *file);
// `*size` is the room in `bytes`, and then what was read: 0 at the end.
int input_read(int file, void *bytes, size_t *size);
