// Which of this host's ranks have a checker. MPI cannot be asked: a rank without one would take the
// question for a message of its program's.
#pragma once

#include <stdbool.h>

// Before MPI_Init, which no rank leaves until all have entered. False if there can be no roll.
bool roll_sign(void);
// After it.
bool roll_is_complete(int ranks);
// Once no other rank can still be reading the roll, or it is incomplete anyway.
void roll_leave(void);
