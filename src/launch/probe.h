// Asking every rank what it sees, and finding out which hosts are to blame when not all answer.
#pragma once

#include "launch/attempt.h"

// Adds sightings, silences and gaps to the survey. Returns by the probe's deadline, with no
// process left running.
void probe_job(const struct probe *probe, struct survey *survey);

// A single launch: every rank's sighting, or none if any is missing.
sightings probe_again(const struct probe *probe);
