// What the fuzz targets share. Each defines fuzz(), and main.c calls it for libFuzzer.
#pragma once

#include "base/text.h"

// The arena ends with the input.
void fuzz(struct arena *arena, struct bytes input);

// These read every byte of a result, so that the sanitizers see one that points astray.
void touch_text(const char *text); // may be NULL
void touch_bytes(struct bytes bytes);
void touch_strings(strings list);

// Cuts what precedes the next form feed off the input: one input can stand for several files.
struct bytes take_part(struct arena *arena, struct bytes *input);
