// jobdoctor in a rank's place: it reports what the application would have met, and exits.
#pragma once

#include "base/text.h"

// Returns false if the word is not an errand.
bool agent_run(struct arena *arena, const char *errand_word);
