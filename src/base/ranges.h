// Short spellings of many hosts or ranks.
#pragma once

#include "base/text.h"

// Sorts, and drops repeats.
void numbers_sort_unique(numbers *list);
// Both take sorted lists.
bool numbers_contain(numbers sorted, int64_t number);
bool numbers_overlap(numbers sorted, numbers other);
// "0-3,7", from sorted numbers.
const char *ranges_of_numbers(struct arena *arena, numbers sorted);
// "n[2-3],login", from distinct names in any order.
const char *ranges_of_hosts(struct arena *arena, strings hosts);
