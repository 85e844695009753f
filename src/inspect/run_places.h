// Looks up the source line of every place that the facts name, and the variable behind each buffer.
#pragma once

#include "facts/run_facts.h"

void run_places_resolve(struct arena *arena, struct run_facts *facts);
