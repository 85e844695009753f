// Finds any of many phrases in a long text, whatever their case, looking at every fourth byte.
#pragma once

#include "base/text.h"

enum { SHORTEST_PHRASE = 11 };

// The phrases are in lower case, and none is shorter than SHORTEST_PHRASE.
const struct phrase_search *phrase_search_create(struct arena *arena, strings phrases);

// Calls `found` for each occurrence, in the order of the text to within a few bytes.
void phrase_search_run(const struct phrase_search *search, const char *text, size_t size,
                       void (*found)(void *context, size_t phrase, const char *at), void *context);
