// What the rules would have changed about a launch. The search for a fix tries to grant it.
#pragma once

#include "facts/setting.h"

// In the order that they are granted: each may change what the later ones see.
enum wish_kind {
    WISH_DAEMON,         // the launcher's daemon `value` should start
    WISH_LOADING,        // the ranks' own remedies, as `edits`
    WISH_LAUNCHER,       // a launcher that suits `mpi`
    WISH_NETWORK,        // `mpi` should use only the network or interface `value`
    WISH_SAME_PROGRAM,   // `edits` that forward the path on which the launching host finds it
    WISH_SAME_LIBRARIES, // likewise
    WISH_VARIABLES,      // `edits` that forward settings
    WISH_TRANSPORT,      // `edits` that let a transport load
    WISH_UNBIND,         // the ranks should have `number` processors each
    WISH_OWN_LIMITS,     // the ranks should keep their hosts' limits
    WISH_OWN_CARDS,      // the ranks should be spread over `number` cards on each host
    WISH_SPREAD,         // no host should have more than `number` ranks
};

struct segment_edit {
    int64_t segment;
    struct edit edit;
};

struct wish {
    enum wish_kind kind;
    const char *value;
    int64_t number;
    const struct mpi_library *mpi;
    VEC(struct segment_edit) edits;
    size_t error_count; // the findings that it would cure, among the errors
};

struct appraisal {
    VEC(struct wish) wishes;
    unsigned open_kinds; // a bit for each kind of trouble that is there, with a wish or without
    size_t error_count;
};

// Adds an edit, unless it is there. Forwarding replaces a value, so it goes before other edits.
void wish_add_edit(struct arena *arena, struct wish *wish, int64_t segment, struct edit edit);
