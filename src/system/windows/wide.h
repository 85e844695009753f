// Between jobdoctor's UTF-8 and errno values, and Windows' UTF-16 and error codes.
#pragma once

#include "base/text.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

wchar_t *wide_from_text(struct arena *arena, const char *text, size_t size);
char *wide_to_text(struct arena *arena, const wchar_t *wide);
// The errno value for GetLastError.
int wide_last_error(void);
