// The sense that samples the scheduler's accounts of a rank's threads.
#pragma once

#include "inspect/run_sense.h"

sense_preparer run_cpu_prepare;
