// All cards under full load at once, with every pass checked.
#pragma once

#include "rig.h"

// Adds to each card the rates and the worst readings of the last third of the time.
void stress_cards(struct rig *rigs, size_t count, double seconds, struct gpu_facts *facts);
