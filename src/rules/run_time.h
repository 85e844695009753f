// Adds up what the senses and checkers saw into the report's table of time.
#pragma once

#include "rules/run_cards.h"

// NULL if no rank was heard from.
struct time_section *run_time_tabulate(const struct run_case *run, used_cards cards);
