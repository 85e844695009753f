// Independent pieces of work, spread over the processors that this process may use.
#pragma once

#include <stddef.h>

// Calls work(context, index) once for each index below `count`, and returns when all are done.
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);
