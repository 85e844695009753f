// The code that a Java program can reach from its main class, as far as it loads or calls natives.
#pragma once

#include "formats/class_file.h"
#include "loader/process.h"

// In order of falling certainty.
enum java_certainty {
    JAVA_SURE,
    JAVA_CONDITIONAL, // behind a branch, a virtual call or a lambda
    JAVA_GUARDED,     // the program catches the failure and goes on
    JAVA_UNREACHED,
};

enum java_load_kind {
    JAVA_LOAD_NAME,    // System.loadLibrary("x")
    JAVA_LOAD_PATH,    // System.load("/x.so")
    JAVA_LOAD_JCUDA,   // by name with the platform appended, and else from the jar
    JAVA_LOAD_JAVACPP, // Loader.load(), for the class
};

struct java_load {
    enum java_load_kind kind;
    const char *name;
    const char *class_name;
    enum java_certainty certainty;
    bool is_a_choice; // the method that holds it may also run without it
};

struct java_native {
    const struct java_class *class;
    const struct java_method *method;
    enum java_certainty certainty;
};

struct java_reach {
    bool has_main;
    VEC(struct java_load) loads;      // in the order that they run, the sure ones first
    VEC(struct java_native) natives;  // those that are called
    VEC(struct java_native) uncalled; // the others in the classes that were read
    bool computes_names;              // some load has no literal argument
    bool reuses_unpacked;             // it looks in java.io.tmpdir for a file that already exists
    strings library_literals;         // string constants that name a .so file
};

struct java_reach java_reach_from(struct process *process, strings roots, const char *main_class);

// Tells the process what was not followed.
void java_reach_note_limits(struct process *process, const struct java_reach *reach,
                            const char *main_class);
