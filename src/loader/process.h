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
    ROUTE_JAVA_PATH,
    ROUTE_PACKAGE, // the package loads it itself, before what needs it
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
    bool is_opened;   // by dlopen, so it inherits no run path but the program's
    bool is_unloaded; // its dlopen failed
    bool is_assumed;  // it is absent, but expected wherever the process really runs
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

struct open_request {
    const char *name;
    struct loaded *opener; // NULL for the program
    bool is_global, binds_now;
    strings package_folders; // for ROUTE_PACKAGE, which is the last resort
    bool prefers_package;    // or the first
};

struct process {
    struct arena *arena;
    struct load_request request;
    const struct runtime *runtime; // NULL if the program is static, or no loader can run it
    const struct search_rules *rules;
    bool is_secure;
    const char *host_supplies;   // patterns for the names that a stand-in host is trusted to have
    struct open_request opening; // the dlopen that is under way, if any
    bool wants_setuid;           // while a privileged program looks for a preload by name
    strings library_path;        // expanded

    struct loaded *program, *interpreter;
    loaded_list objects; // in load order, the program first
    loaded_list global_scope;
    struct map known_names; // asked-for names, paths and sonames
    struct map asked_names; // the same without sonames

    faults faults;
    gaps gaps;
    bool is_unjudged;

    // How its system reads a list of paths, if not as POSIX does.
    strings (*read_paths)(struct process *process, const char *list);
};

// Loads a sound ELF program, or a library as if it were one, and binds its symbols.
struct process *process_start(struct arena *arena, struct load_request request, const char *path);

// A process for plug-ins like `plug_in`, whose real host is not at hand. It has only the C library,
// and is trusted for the symbols and libraries that match the patterns in `supplies`.
struct process *process_stand_in(struct arena *arena, struct load_request request,
                                 const char *plug_in, const char *name, const char *supplies);

// Whether libraries can be opened in it.
bool process_is_running(const struct process *process);

struct opening {
    struct loaded *object; // with no image if it was not found
    bool succeeds;         // it still may have faults that strike later
    faults faults;
    size_t first_object, first_global;
};

// dlopen. The caller must then keep or discard the result.
struct opening process_open(struct process *process, struct open_request request);
// Records the faults, as no heavier than `occasion.weight` and with its occasion, source and line.
void process_keep(struct process *process, struct opening opening, struct fault occasion);
// Forgets the faults, and unloads what failed.
void process_discard(struct process *process, struct opening opening);
// Forgets the faults, and unloads even what loaded.
void process_undo(struct process *process, struct opening opening);

// The object and all that it needs, breadth first.
loaded_list process_closure(const struct process *process, struct loaded *object);

// Adds the faults and gaps to the facts, and all the objects in `list` but the first.
void process_record(const struct process *process, loaded_list list, struct loading *facts);

// "LD_LIBRARY_PATH", or "the RPATH of ./app".
const char *route_phrase(struct arena *arena, enum route route, const struct loaded *owner);
