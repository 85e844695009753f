// For the loader's own files: the checks that follow once every object is loaded.
#pragma once

#include "loader/process.h"

// Checks processor level, symbol versions and then symbols, for the objects of `scope` that have
// not been checked before.
void binding_check(struct process *process, loaded_list scope);
