// Files that are judged without a command: programs, and libraries inside the process that would
// load them.
#pragma once

#include "inspect/subject.h"
#include "loader/process.h"

void plug_in_inspect(struct arena *arena, const struct subject *subject,
                     struct load_request request, struct loading *facts);

// After the search for providers: symbols that no library defines may come from an unknown host.
void plug_in_reconsider(struct arena *arena, struct loading *facts);
