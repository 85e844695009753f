// Memory that can be shared by its descriptor, and has no name that a crash could leave behind.
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// Its link in /proc holds "memfd:" and the name. Returns -1 if it cannot be made.
static inline int memory_file_create(const char *name)
{
    // glibc has a function for it only from 2.27, and Linux the call from 3.17.
    enum { CLOSE_ON_EXEC = 1 };
    int file = (int)syscall(SYS_memfd_create, name, CLOSE_ON_EXEC);
    char path[96];
    snprintf(path, sizeof path, "/dev/shm/memfd:%s.XXXXXX", name);
    if (file < 0 && (file = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    return file;
}
