// A model of Python's imports, as far as they lead to native code. No Python code is run.
#pragma once

#include "loader/process.h"

// `words` are the interpreter's path and arguments. The process is that of the interpreter.
void python_follow_command(struct process *process, strings words, struct loading *facts);

// Imports a package that lies in `site`, and then opens each of `extensions` that this did not.
// Returns the last of those, if it could be read.
struct loaded *python_follow_package(struct process *process, const char *site, const char *package,
                                     strings extensions, struct loading *facts);

// Adds a fault for each library that was just taken from LD_LIBRARY_PATH in place of a wheel's own.
// It must have been opened with `binds_now`.
void python_note_hidden_bundles(const struct process *process, struct opening *opening);

bool python_is_extension(struct arena *arena, const struct elf_file *file, const char *path);
