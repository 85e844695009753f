// The agent of `run`. It starts a watcher and then becomes the application, which so keeps the
// process id, the signals and the exit status that the launcher deals in.
#pragma once

#include "launch/run_errand.h"

_Noreturn void run_agent_become(struct arena *arena, const struct run_errand *errand,
                                strings words);
