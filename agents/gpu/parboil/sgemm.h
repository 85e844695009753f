// sgemm: C = A B^T in fp32, with no tensor cores. All three matrices are stored by columns.
#pragma once

#include <stddef.h>

struct arena;

// Each block takes one tile of C. The narrow ones spread a small product over a large card.
enum {
    SGEMM_SQUARE_ROWS = 128,
    SGEMM_SQUARE_COLUMNS = 128,
    SGEMM_SQUARE_THREADS = 128,
    SGEMM_NARROW_ROWS = 128,
    SGEMM_NARROW_COLUMNS = 32,
    SGEMM_NARROW_THREADS = 64,
};

struct sgemm {
    int m, n, k; // A is m by k and B is n by k: multiples of 128, 32 and 16
    const float *a, *b;
};

// `size` is an enum suite_size.
struct sgemm sgemm_generate(struct arena *arena, int size);
double sgemm_reference(const void *problem, size_t element);
