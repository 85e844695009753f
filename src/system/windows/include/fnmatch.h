// The shell patterns of POSIX, which Windows' C library lacks. There are no named classes.
#pragma once

enum { FNM_NOMATCH = 1, FNM_PERIOD = 4 };

int fnmatch(const char *pattern, const char *text, int flags);
