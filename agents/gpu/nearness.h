// Copies are measured from the processors nearest to the card, where this process may use them.
#pragma once

#include "facts/gpu.h"

#include <sched.h>

// Moves this thread near the card, or sets card->near_cpus. Returns where it could run before.
cpu_set_t nearness_approach(struct arena *arena, struct gpu_card *card);
void nearness_return(const cpu_set_t *former);
// Lets this thread run on any processor that the job was given.
void nearness_unbind(void);
