// Reads a call's arguments by the letters of functions.def, and checks each on its own.
#pragma once

#include "checker/checker.h"

// False if one is invalid, which has then been reported.
bool arguments_read(struct call *call);
