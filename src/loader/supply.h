// What is known to come from elsewhere: the GPU driver's libraries, and a stand-in host's symbols.
#pragma once

#include "loader/process.h"

// For a library that was not found. Marks it as assumed where that is right, and adjusts the fault.
// Returns true if there is nothing to report.
bool supply_excuses_library(const struct process *process, struct loaded *object,
                            struct fault *fault);

// `absent` are the assumed libraries in the symbol's scope.
bool supply_excuses_symbol(const struct process *process, loaded_list absent, const char *name);

// The library that defines the symbol, even if it is not installed here; NULL if that is not known.
const char *supply_known_provider(const char *symbol);
