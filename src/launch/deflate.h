// Bytes compressed in one step.
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

// The three numbers are those of zlib's deflateInit2.
struct bytes deflate_bytes(struct arena *arena, struct bytes content, int level, int window_bits,
                           int memory_level);
