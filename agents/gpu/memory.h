// The card's memory: its bandwidth (exercise_memory), and its addresses beyond 32 bits.
#pragma once

#include "rig.h"

// Writes one allocation of more than 4 GiB, and reads it back on the card and from the host.
struct gpu_measurement memory_check_large(struct rig *rig);
