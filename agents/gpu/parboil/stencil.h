// stencil: one Jacobi step of a 7-point stencil on a box of cells. The faces keep their values.
#pragma once

#include <stddef.h>

struct arena;

#define STENCIL_CENTRE_WEIGHT (-1.0F / 6)
#define STENCIL_NEIGHBOUR_WEIGHT (1.0F / 36)

// A thread takes 4 cells along x, through STENCIL_PLANES planes.
enum { STENCIL_THREADS_X = 32, STENCIL_THREADS_Y = 8, STENCIL_PLANES = 2 };

struct stencil {
    int nx, ny, nz; // multiples of what a block takes
    const float *cells;
};

// `size` is an enum suite_size.
struct stencil stencil_generate(struct arena *arena, int size);
double stencil_reference(const void *problem, size_t cell);
