// The facts of a whole run as JSON, so that the rules can be tried on them again. The form is not
// a contract: it changes with the records.
#pragma once

#include "facts/run_facts.h"

const char *run_facts_to_json(struct arena *arena, const struct run_facts *facts);
// Returns what is wrong with the JSON, or NULL.
const char *run_facts_from_json(struct arena *arena, struct bytes json, struct run_facts *facts);
