// A Java class file: its methods, and what each one's code calls.
#pragma once

#include "base/text.h"

enum java_step_kind {
    JAVA_CALL,
    JAVA_NEW,   // the class is instantiated
    JAVA_TOUCH, // a static field of the class is used
    JAVA_TEXT,  // a string constant is pushed, or joined with \1 for each value; `name` holds it
};

struct java_step {
    enum java_step_kind kind;
    const char *class_name, *name, *descriptor;
    const char *argument; // a string constant pushed just before a call
    bool is_conditional;  // some branch jumps over it
    bool is_guarded;      // a handler would catch an UnsatisfiedLinkError from it
};

struct java_method {
    const char *name, *descriptor;
    bool is_native, is_static;
    struct bytes code; // its Code attribute
};

struct java_class {
    const char *name, *super_name; // as "java/lang/Object"
    VEC(struct java_method) methods;
    VEC(struct java_constant) constants;
    VEC(struct bytes) bootstraps; // the arguments of each invokedynamic, as constant indexes
    const char *defect;
};
typedef VEC(struct java_step) java_steps;

struct java_constant {
    uint8_t tag;
    uint16_t first, second;
    const char *text;
};

// The content must outlive the result.
struct java_class *class_file_read(struct arena *arena, struct bytes content);

java_steps class_file_steps(struct arena *arena, const struct java_class *class,
                            const struct java_method *method);

// The C symbol of a native method: the short form, or with `is_long` the one for overloads.
const char *jni_symbol(struct arena *arena, const char *class_name,
                       const struct java_method *method, bool is_long);
// What the symbols of all the class's methods start with.
const char *jni_prefix(struct arena *arena, const char *class_name);
