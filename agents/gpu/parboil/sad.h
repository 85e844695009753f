// sad: for motion estimation in H.264, the sum of absolute differences between each block of a
// frame and the previous frame, at each of 33 by 33 displacements. Beyond its edges a frame repeats
// them.
//
// The sums are ordered by shape, macroblock, block within the macroblock, and displacement, each of
// the last three by rows.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

enum {
    SAD_MACROBLOCK = 16,
    SAD_RANGE = 16,
    SAD_SPAN = 2 * SAD_RANGE + 1,
    SAD_DISPLACEMENTS = SAD_SPAN * SAD_SPAN,
    SAD_PADDED = 1096, // the sums of one block, with zeros up to a multiple of 16 bytes
    SAD_SHAPE_COUNT = 7,
    SAD_BLOCKS = 41, // of all shapes, in one macroblock
    SAD_THREADS = SAD_PADDED / 2,
};

// Width and height.
#define SAD_SHAPES                                                                                 \
    {16, 16}, {16, 8}, {8, 16}, {8, 8}, {8, 4}, {4, 8},                                            \
    {                                                                                              \
        4, 4                                                                                       \
    }

struct sad {
    int width, height; // whole macroblocks
    const uint8_t *frame, *previous;
};

// `size` is an enum suite_size.
struct sad sad_generate(struct arena *arena, int size);
double sad_reference(const void *problem, size_t sum);
