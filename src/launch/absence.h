// A launcher's complaint that some hosts do not have jobdoctor where this one has it.
#pragma once

#include "facts/run_facts.h"

// NULL unless `errors`, the launcher's standard error, says that `path` could not be started.
struct absence *absence_read(struct arena *arena, struct bytes errors, const char *path);
