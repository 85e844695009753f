// Open files as bytes.
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

// Maps the file until the arena ends. Returns 0 or an errno value.
int mapping_create(struct arena *arena, int file, uint64_t size, struct bytes *content);
// Gives back the memory behind a mapping, which stays valid.
void mapping_release(struct bytes content);
