// For the Python model's own files: following imports, and opening what they lead to.
#pragma once

#include "formats/python_source.h"
#include "loader/python.h"

// What a top-level package does by itself about native libraries.
struct python_package {
    const char *folder; // NULL for a lone module or the user's script
    bool loads_libraries, sets_open_flags;
    bool has_core; // importing it opens an extension of its own
};

// Where an import is written.
struct python_origin {
    const char *file;
    int line;
    enum weight weight;
    bool is_users; // the import itself is in the user's own code
};

struct python_deferred {
    struct python_statement statement;
    const char *package_name;
    struct python_origin origin;
};

struct python;

// How one system opens native code.
struct python_natives {
    const char *suffix, *tag_mark; // ".so" and ".cpython-"
    void (*open_extension)(struct python *python, const char *name, strings variants,
                           struct python_origin origin);
    void (*open_library)(struct python *python, const struct python_statement *statement,
                         struct python_origin origin);
    // Does what a module's source does to help its extensions load.
    void (*prepare)(struct python *python, const struct python_package *package,
                    const struct python_source *source, struct bytes content);
    bool (*has_built_in)(struct python *python, const char *name);
};

struct python {
    struct process *process;
    struct arena *arena;
    const char *tag; // ".cpython-311"; without its number, any version will do
    strings path;
    strings installed; // the part of the path that is not the user's own code
    struct map modules, listings, packages;
    struct python_package script;
    VEC(struct python_deferred) deferred; // imports that may or may not run
    int depth;
    bool path_is_uncertain;
    strings unfound;
    strings vendor_folders;
    bool has_vendor_folders;
    bool computes_dll_folders; // on Windows
    const struct python_natives *natives;
};

void python_import(struct python *python, const char *name, struct python_origin origin);
// `package_name` is what relative imports start from.
void python_run_source(struct python *python, struct bytes content, const char *file,
                       const char *package_name, bool is_main, struct python_origin origin);
void python_run_deferred(struct python *python);
// The file that `python -m name` runs, or NULL.
const char *python_find_main(struct python *python, const char *name, const char **package_name);

struct python_package *python_package_of(struct python *python, const char *module_name);

// In python_native.c.
extern const struct python_natives python_elf_natives;
struct opening python_open(struct python *python, const struct python_package *package,
                           const char *path, strings more_folders);
void python_keep(struct python *python, struct opening opening, const char *occasion,
                 struct python_origin origin);
