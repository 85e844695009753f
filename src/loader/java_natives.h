// For the Java model's own files: opening JNI libraries, and binding methods to them.
#pragma once

#include "loader/java.h"
#include "loader/java_reach.h"

struct java {
    struct process *process;
    struct arena *arena;
    struct loaded *jvm;
    loaded_list libraries; // those that Java has loaded
    strings bundled;       // this platform's libraries in the jars, once they have been listed
    strings bundled_folders;
    bool has_failed_load;
};

// Opens a library. One that is `bundled` may count on the others being loaded before it.
struct opening java_open(struct java *java, const char *path, bool is_bundled);
void java_keep(struct java *java, struct opening opening, enum weight weight, const char *occasion);

// A loaded library that has symbols for the class, or NULL.
const struct loaded *java_library_for(const struct java *java, const struct java_class *class);
bool java_supplies(const struct java *java, struct java_native native);
// Adds a fault if no loaded library supplies the method. `library` is the one that should.
void java_check_method(struct java *java, const struct loaded *library, struct java_native native);

const char *java_dotted(struct arena *arena, const char *class_name);
