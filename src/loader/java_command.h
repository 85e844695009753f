// What a `java` command line says about where classes and native libraries come from.
#pragma once

#include "loader/process.h"

struct java_command {
    strings roots;          // class path entries as folders: a jar's name ends in "!"
    const char *main_class; // as "pkg/Main"; NULL if there is none to follow
    const char *library_path, *temporary_folder; // NULL unless given
    bool path_is_launchers; // Open MPI has set it to its own folder, which is left out here
    strings agents;         // "-agentpath:FILE" and "-agentlib:NAME"
};

// Faults and gaps, such as a corrupt jar, go to the process.
struct java_command java_command_read(struct process *process, strings words,
                                      bool is_under_open_mpi);
