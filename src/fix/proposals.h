// For the mender's own files: edits that might cure one fault.
#pragma once

#include "fix/copies.h"

struct proposal {
    edits edits;
    struct copy *copy; // the file that it would bring in, if any
};
typedef VEC(struct proposal) proposals;

// What the launching shell has and the rank lacks. It needs no search, so it is tried first.
proposals propose_forwarding(struct treatment *treatment, const struct loading *facts,
                             const struct fault *fault);

// Best first. The fault's copies must have been found.
proposals propose_changes(struct treatment *treatment, const struct loading *facts,
                          struct fault *fault);
