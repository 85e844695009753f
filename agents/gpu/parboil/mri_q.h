// mri-q: at each voxel x, the sum over the samples k of |phi(k)|^2 exp(2 pi i k.x).
#pragma once

#include <stddef.h>

struct arena;

enum { MRI_Q_THREADS = 256, MRI_Q_VOXELS_PER_THREAD = 2 };

struct mri_q_sample {
    float k[3], phi[2];
};

struct mri_q {
    int side, sample_count; // the voxels are a multiple of what a block takes
    size_t voxels;
    const float *positions; // x, y and z of each voxel. The kernel does not count on a lattice.
    const struct mri_q_sample *samples;
};

// `size` is an enum suite_size.
struct mri_q mri_q_generate(struct arena *arena, int size);
// The real part of voxel `index / 2`, or the imaginary one if `index` is odd.
double mri_q_reference(const void *problem, size_t index);
