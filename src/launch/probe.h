// Asking every rank what it sees, and finding out which hosts are to blame when not all answer.
#pragma once

#include "launch/attempt.h"

// Adds sightings, silences and gaps to the survey. Returns by the probe's deadline, less any time
// in a scheduler's queue, with no process left running.
void probe_job(const struct probe *probe, struct survey *survey);

// The same without the search for blame. Returns whether every rank answered.
bool probe_again(const struct probe *probe, struct survey *survey);
