// mri-gridding: spreads scattered samples of k-space over the points of a grid within a radius R,
// weighted by the Kaiser-Bessel window I0(beta sqrt(1 - r^2 / R^2)), and counts them at each point.
#pragma once

#include <stddef.h>

struct arena;

// For a window 4 points wide on a grid that is oversampled 1.25 times.
#define GRIDDING_BETA 14.815

enum { GRIDDING_RADIUS = 2, GRIDDING_THREADS = 256 };

struct gridding_sample {
    float value[2], position[3];
    float weight; // makes up for the density of the samples
};

struct gridding {
    int side, spokes;
    size_t sample_count;
    const struct gridding_sample *samples;
};

// `size` is an enum suite_size.
struct gridding mri_gridding_generate(struct arena *arena, int size);
// Adds the samples to one plane: side^2 complex values, and as many counts.
void mri_gridding_reference(const struct gridding *scan, int z, double *values, double *counts);
