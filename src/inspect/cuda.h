// The CUDA checks of a modelled process, with the real driver's answers where it may be asked.
#pragma once

#include "loader/process.h"

// What the driver has said, so that trial fixes do not ask again.
struct driver_answers {
    struct arena *arena;
    double deadline;
    struct map by_question;
};

// With no `answers`, the driver is not asked. `focus` is the plug-in being judged, or NULL.
void cuda_inspect(struct process *process, const struct loaded *focus,
                  struct driver_answers *answers);

// Lists the cards that the object has code for.
void cuda_list_kernels(struct process *process, const struct loaded *object, struct loading *facts);
