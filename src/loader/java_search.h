// For the Java model's own files: where the JVM, and the loaders that jars bring, find libraries.
#pragma once

#include "loader/java_command.h"
#include "loader/java_natives.h"

// One `java` command.
struct java_run {
    struct java java;
    struct arena *arena;
    const struct load_request *request;
    struct java_command command;
    struct java_reach reach;
    strings search_path; // the JDK's own folder, then java.library.path
    strings foreign;     // the libraries in the jars that are for other platforms
    bool has_listed;
};

// For any load but JavaCPP's, whose library has to be discovered.
struct opening java_open_load(struct java_run *run, const struct java_load *load);

// Where a library's name is computed, the symbols for a class's methods show which one is meant.
// Returns false if none does.
bool java_discover(struct java_run *run, struct java_native native, struct opening *opening);
