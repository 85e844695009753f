// A model of a process being loaded: each object, where it came from, and what would stop it.
// Nothing is executed. Unlike the real loader, the model goes on after a fault.
#pragma once

#include "facts/loading.h"
#include "loader/runtime.h"

enum route {
    ROUTE_PATH,
    ROUTE_RPATH,
    ROUTE_LIBRARY_PATH,
    ROUTE_RUNPATH,
    ROUTE_CACHE,
    ROUTE_DEFAULT,
    ROUTE_PRELOAD,
    ROUTE_PRELOAD_FILE,
    ROUTE_INTERPRETER,
};

struct loaded {
    const char *name, *path;
    struct image *image; // NULL if nothing could be loaded for the name
    const char *origin;  // $ORIGIN
    struct loaded *needed_by;
    enum route route;
    const struct loaded *route_owner; // whose RPATH or RUNPATH led here
    strings hides;

    VEC(struct loaded *) dependencies;
    bool needs_are_loaded, is_listed, is_checked;
    strings run_path; // expanded
};
typedef VEC(struct loaded *) loaded_list;

struct load_request {
    struct store *store;
    const struct files *files;
    strings environment;
    const char *interpreter; // to use in place of the program's own
    bool lists_hidden;
    bool must_run_here; // otherwise a foreign file is judged if its interpreter is present
};

struct process {
    struct arena *arena;
    struct load_request request;
    const struct runtime *runtime; // NULL if the program is static, or no loader can run it
    const struct search_rules *rules;
    bool is_secure;
    bool wants_setuid;    // while a privileged program looks for a preload by name
    strings library_path; // expanded

    struct loaded *program, *interpreter;
    loaded_list objects; // in load order, the program first
    loaded_list global_scope;
    struct map known_names; // asked-for names, paths and sonames
    struct map asked_names; // the same without sonames

    faults faults;
    gaps gaps;
    bool is_unjudged;
};

// Loads a sound ELF program, or a library as if it were one, and binds its symbols.
struct process *process_start(struct arena *arena, struct load_request request, const char *path);

// Adds the process's objects, faults and gaps to the facts.
void process_record(const struct process *process, struct loading *facts);

// "LD_LIBRARY_PATH", or "the RPATH of ./app".
const char *route_phrase(struct arena *arena, enum route route, const struct loaded *owner);
