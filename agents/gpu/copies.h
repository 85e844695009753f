// Copies between the host and a card (exercise_copy), and between cards.
#pragma once

#include "rig.h"

// Leaves `from` current and loaded. What goes wrong on `to` is recorded there.
struct gpu_measurement copies_measure_peer(struct rig *from, struct rig *to);
