// histo: a histogram of bin numbers, in 8-bit counts that stop at 255.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

enum { HISTO_BINS = 256 * 4096, HISTO_FULL = 255, HISTO_THREADS = 1024, HISTO_PACK_THREADS = 256 };

struct histo {
    int width, height; // of the image, whose size is a multiple of 4
    const uint32_t *pixels;
};

// `size` is an enum suite_size.
struct histo histo_generate(struct arena *arena, int size);
// The count of every bin.
const uint32_t *histo_reference(struct arena *arena, const struct histo *image);
