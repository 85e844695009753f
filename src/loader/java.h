// A model of the JVM's native libraries. No Java code is run.
#pragma once

#include "loader/process.h"

// Loads the JVM into the process of the `java` program. Returns NULL if there is none beside it.
struct loaded *java_boot(struct process *process);
// The folder of a JDK's own libraries, if `path` lies in one; else NULL.
const char *java_runtime_folder(struct arena *arena, const struct files *files, const char *path);

// `words` are those of the `java` command. The process is that of the program. `is_under_open_mpi`
// says that mpirun itself sees the word `java`, and so adds to its options.
void java_follow_command(struct process *process, strings words, bool is_under_open_mpi,
                         struct loading *facts);

// The native libraries in a jar, nested jars too, that are meant for Linux on `machine`.
// `foreign` gains the others, and `unread` the nested jars that cannot be read.
strings java_list_natives(struct arena *arena, const struct load_request *request, const char *root,
                          const struct elf_machine *machine, strings *foreign, gaps *unread);

// Opens each library as if it had been unpacked, and matches the jar's native methods to them.
// `jvm` is NULL in a stand-in process.
void java_follow_jar(struct process *process, struct loaded *jvm, const char *root,
                     strings natives);

bool java_is_native_library(const struct elf_file *file);
