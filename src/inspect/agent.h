// jobdoctor in a rank's place: it reports what the application would have met, and exits.
#pragma once

#include "facts/survey.h"
#include "launch/errand.h"
#include "system/files.h"

// Returns false if the word is not an errand.
bool agent_run(struct arena *arena, const char *errand_word);

// The steps of its answer, which `run` takes beside the rank.

// Says which rank this is, and where. Returns the files as the rank sees them.
const struct files *agent_locate(struct arena *arena, const struct errand *errand,
                                 struct sighting *sighting);
// True for one of the ranks with this key, for as long as its process lives.
bool agent_claims_reading(struct arena *arena, const struct errand *errand,
                          const struct sighting *sighting);
void agent_examine(struct arena *arena, const struct errand *errand, const struct files *files,
                   bool reads, struct sighting *sighting);
