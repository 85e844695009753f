// A model of execve: whether the kernel would start a file, and as what.
#pragma once

#include "loader/process.h"

struct exec_manner {
    bool needs_permission;
    bool has_shell_fallback; // a text file with no "#!" line is handed to /bin/sh
};

struct exec_result {
    strings interpreter;     // the words of its "#!" line, if it is a script
    struct process *process; // if it is an ELF program
};

// Follows one step, for the file at `path`; a script's interpreter is the caller's next step.
struct exec_result exec_start(struct arena *arena, struct load_request request, const char *path,
                              struct exec_manner manner, struct loading *facts);
