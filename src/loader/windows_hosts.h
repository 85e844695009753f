// The two hosts of plug-ins that are modelled on Windows: the JVM and Python.
#pragma once

#include "loader/windows_process.h"

// What each has loaded before any plug-in, as patterns for a stand-in.
#define WINDOWS_JVM_SUPPLIES "jvm.dll java.dll jawt.dll awt.dll net.dll nio.dll jli.dll"
#define WINDOWS_PYTHON_SUPPLIES "python[23]*.dll libpypy*.dll vcruntime140.dll vcruntime140_1.dll"

bool windows_is_jni(const struct pe_file *file);
// Loads the JVM into the process of java.exe. False if there is none beside it.
bool windows_java_boot(struct windows_process *process);
// `words` are those of the command that started the process.
void windows_java_follow(struct windows_process *process, strings words, struct loading *facts);

// The interpreter that a virtual environment's python.exe starts; else `path` itself.
const char *windows_python_behind(struct windows_machine *machine, const struct files *files,
                                  const char *path);
// `program` is the interpreter as it was called, which decides the virtual environment.
void windows_python_follow(struct windows_process *process, const char *program, strings words,
                           struct loading *facts);
// Imports a package that lies in `site`, and then opens those of `natives` that this did not.
void windows_python_follow_package(struct windows_process *process, const char *site,
                                   const char *package, strings natives, struct loading *facts);
// Opens one extension as Python would.
struct dll_opening windows_python_open(struct windows_process *process, const char *path);
