// spmv: y = A x, where A has the sparse pattern of bicubic finite elements on a square mesh.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

enum { SPMV_SLICE_ROWS = 32, SPMV_THREADS = 128 };

// Compressed rows.
struct spmv {
    int rows;
    const uint32_t *row_starts, *columns;
    const float *values, *x;
};

// What the kernel reads. A warp takes a slice: rows of like length, padded with zeros to the same
// number of quads of entries. Their first quads lie side by side, then their second, and so on.
struct spmv_slices {
    size_t count, entries;
    uint32_t *starts; // in quads, for each slice and the end
    int32_t *rows;    // for each lane of each slice; -1 for none
    int16_t *offsets; // each entry's column less its row
    float *values;
};

// `size` is an enum suite_size.
struct spmv spmv_generate(struct arena *arena, int size);
struct spmv_slices spmv_slice(struct arena *arena, const struct spmv *matrix);
double spmv_reference(const void *problem, size_t row);
