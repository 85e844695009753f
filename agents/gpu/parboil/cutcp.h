// cutcp: on a lattice, the Coulomb potential of the atoms within a cutoff c, smoothed to zero
// there: the sum of q / r (1 - r^2 / c^2)^2. Lengths are in angstroms.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

#define CUTCP_SPACING 0.5F
#define CUTCP_CUTOFF 12.0F

// Atoms are sorted into cubic cells, each of CUTCP_CELL_POINTS^3 points. A block takes one cell.
enum { CUTCP_CELL_POINTS = 8, CUTCP_THREADS = 64 };

struct cutcp_atom {
    float position[3], charge;
};

struct cutcp {
    int cells; // along each axis
    size_t atom_count;
    const struct cutcp_atom *atoms;
    const uint32_t *cell_starts; // for each cell, x fastest, and the end
};

// `size` is an enum suite_size.
struct cutcp cutcp_generate(struct arena *arena, int size);
// Looks at every atom, so that a fault in the cells shows.
double cutcp_reference(const void *problem, size_t point);
