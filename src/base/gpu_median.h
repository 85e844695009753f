// The middle of several measurements.
#pragma once

#include <stddef.h>

// Sorts the values. Of an even count it takes the upper middle one; of none, 0.
double median(double *values, size_t count);
