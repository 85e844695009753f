// The sense that has the driver load the GPU tracer, and reads each traced process's board.
#pragma once

#include "inspect/run_sense.h"

sense_preparer run_tracer_prepare;
