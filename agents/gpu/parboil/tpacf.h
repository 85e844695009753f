// tpacf: histograms of the angles between pairs of points on the sky. Set 0 is the observed one.
// Histogram h counts the pairs within set h, up to h = random_sets; each one after that counts the
// pairs between set 0 and set h - random_sets.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

enum { TPACF_BINS = 20, TPACF_THREADS = 128, TPACF_POINTS_PER_THREAD = 4 };

struct tpacf_point {
    float x, y, z;
};

struct tpacf {
    int random_sets, points; // in each set
    const struct tpacf_point *sets;
    // Cosines, five to a decade from 1 arcminute. Bin b holds edges[b] > cosine >= edges[b + 1].
    float edges[TPACF_BINS + 1];
};

// `size` is an enum suite_size.
struct tpacf tpacf_generate(struct arena *arena, int size);
void tpacf_reference(const struct tpacf *sky, int histogram, uint32_t counts[TPACF_BINS]);
