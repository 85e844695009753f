// The probes that one launch starts on one host. Each card falls to one of them, and they take
// turns, since cards share the host's memory and links. With no team, a probe has it all to itself.
#pragma once

#include "facts/gpu.h"

// The ordinals of the visible cards that this probe is to measure.
numbers team_take_cards(struct arena *arena, const char *team, const struct driver_facts *driver);

// Returns the turn, to be given to team_end_turn().
int team_await_turn(const char *team, struct gpu_facts *facts);
void team_end_turn(int turn);
