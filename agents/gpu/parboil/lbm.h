// lbm: one step of a D3Q19 lattice Boltzmann fluid, with BGK collisions, in a lid-driven cavity.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

enum { LBM_DIRECTIONS = 19, LBM_THREADS = 256 };
enum lbm_kind { LBM_FLUID, LBM_WALL, LBM_LID };

#define LBM_RELAXATION 1.95F
#define LBM_LID_VELOCITY 0.005F, 0.002F, 0.0F

// Rest, then pairs of opposites.
// clang-format off
#define LBM_VELOCITIES                                                                             \
    {0, 0, 0},                                                                                     \
    {1, 0, 0}, {-1, 0, 0},   {0, 1, 0},  {0, -1, 0},   {0, 0, 1}, {0, 0, -1},                      \
    {1, 1, 0}, {-1, -1, 0},  {1, -1, 0}, {-1, 1, 0},   {1, 0, 1}, {-1, 0, -1},                     \
    {1, 0, -1}, {-1, 0, 1},  {0, 1, 1},  {0, -1, -1},  {0, 1, -1}, {0, -1, 1}
// clang-format on
#define LBM_OPPOSITE(direction) ((direction) ? (((direction)-1) ^ 1) + 1 : 0)
#define LBM_WEIGHT(direction)                                                                      \
    ((direction) == 0 ? 1.0F / 3 : (direction) <= 6 ? 1.0F / 18 : 1.0F / 36)

// A population is stored at the cell that it last left: leaving[direction * cells + cell].
// What would reach a wall from outside only bounces out again, so it may be read from anywhere:
// `margin` floats before and after the populations keep those reads in bounds.
struct lbm {
    int nx, ny, nz;
    size_t cells, margin;
    const uint8_t *kinds;
    const float *leaving;
};

// `size` is an enum suite_size.
struct lbm lbm_generate(struct arena *arena, int size);
// An element of `leaving` one step later.
double lbm_reference(const void *problem, size_t population);
