// Where libraries lie on a machine though the loader does not look there: beside the program, and
// in toolkit, MPI, conda, Spack, module and pip installations.
#pragma once

#include "system/files.h"

struct place {
    const char *folder;
    const char *origin; // "$CUDA_HOME", "module cuda/13.0"; NULL for a usual location
};
typedef VEC(struct place) places;

// Each list is best first.
places places_within(struct arena *arena, const struct files *files, const char *folder);
places places_beside(struct arena *arena, const struct files *files, const char *program);
// Stops adding when the host clock reaches `deadline`.
places places_installed(struct arena *arena, const struct files *files, strings environment,
                        double deadline);

// The variables that point at installations, for an agent whose environment lacks them.
strings places_variables(struct arena *arena, strings environment);
