// The probe's facts, written out before each step, so that a hang or a crash loses only that step.
#pragma once

#include "facts/gpu.h"

// Names the step that comes next, as in "hung while ...".
void journal_step(struct gpu_facts *facts, const char *format, ...) PRINTF_LIKE(2);
void journal_finish(struct gpu_facts *facts);
