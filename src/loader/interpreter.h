// The kernel's part of starting an ELF program.
#pragma once

#include "loader/process.h"

// Sets the process's interpreter and runtime. Returns false, with any fault or gap recorded,
// if there is no dynamic loading to follow.
bool interpreter_find(struct process *process);

// False for another architecture's file on the live machine. Another root may be for any.
bool interpreter_could_run(struct arena *arena, const struct files *files,
                           const struct elf_file *file);

// A library names no interpreter, so the C library that it was linked against decides.
const char *interpreter_for_library(struct arena *arena, const struct load_request *request,
                                    const struct elf_file *file);
