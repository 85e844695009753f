// What an agent sees of its rank's surroundings.
#pragma once

#include "facts/setting.h"
#include "inspect/subject.h"

// `loading` is what the rank loads.
struct setting *setting_inspect(struct arena *arena, const struct subject *rank,
                                const struct loading *loading, struct mender *mender);

// In mpi_setting.c: the MPI library, Open MPI's parameters, and its transports.
void setting_inspect_mpi(struct arena *arena, const struct subject *subject,
                         const struct loading *loading, struct mender *mender,
                         struct setting *setting);
