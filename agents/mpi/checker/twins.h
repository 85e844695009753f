// Requests that share a handle, as all do that are complete at birth: which one does a call mean?
#pragma once

#include "checker/handles.h"
#include "checker/requests.h"

// The one that was made into this variable. If that is not known: any, and `has_doubts` is set.
struct operation *twins_choose(const struct call *call, struct handle *handle,
                               const MPI_Request *address, bool *has_doubts);
// After a doubt: checks and ends them all now, while all are pending.
void twins_settle(const struct call *call, struct handle *handle);
// Without one: equal handles may have changed places unseen, so no buffer is watched any longer.
void twins_release(const struct call *call, const struct handle *handle);
