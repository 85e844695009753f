// What the portable sources expect of a C library and Windows' own lacks.
// The build puts this before every source file.
#pragma once

#include <limits.h>
#include <stdlib.h>

#undef PATH_MAX
#define PATH_MAX 4096
#define ENOKEY 200
#define O_CLOEXEC 0

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);
void *memrchr(const void *bytes, int wanted, size_t size);
char *stpcpy(char *to, const char *from);
char *strcasestr(const char *text, const char *wanted);
int strverscmp(const char *a, const char *b);
// The file is made in the user's temporary folder, whatever `pattern` says, and goes when closed.
int mkostemp(char *pattern, int flags);
