// Finds the line of the program's own source behind each site of a GPU trace.
#pragma once

#include "facts/run_facts.h"

void run_gpu_sites_resolve(struct arena *arena, struct run_facts *facts);
