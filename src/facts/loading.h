// What was seen of one program or library on one host: what it loads, and what stops it.
#pragma once

#include "facts/record.h"

// Something that was not checked.
struct gap {
    const char *what, *why;
    bool is_of_host; // a report names the hosts that it holds for
};
typedef VEC(struct gap) gaps;

struct object {
    const char *name;
    const char *path; // NULL if it was not found
    const char *needed_by;
    const char *found_by;
    const char *build_id;
    strings hides; // other copies that the search would have reached
};
typedef VEC(struct object) objects;

enum fault_kind {
    FAULT_PROGRAM_MISSING,
    FAULT_PROGRAM_FORBIDDEN,
    FAULT_PROGRAM_INVALID,
    FAULT_WRAPPER_REFUSES,
    FAULT_INTERPRETER_MISSING,
    FAULT_WRONG_ARCHITECTURE,
    FAULT_LIBRARY_MISSING,
    FAULT_LIBRARY_INVALID,
    FAULT_VERSION_MISSING,
    FAULT_SYMBOL_UNDEFINED,
    FAULT_PRELOAD_IGNORED,
    FAULT_BUNDLE_HIDDEN,
    FAULT_METHOD_MISSING,
    FAULT_STALE_COPY,
    FAULT_STRAY_COPY,
    FAULT_SEVERAL_TOOLKITS,
    // The rest are about CUDA.
    FAULT_DRIVER_MISSING,
    FAULT_DRIVER_STUB,
    FAULT_DRIVER_TOO_OLD,
    FAULT_DRIVER_MISMATCH,
    FAULT_DRIVER_FAILED,
    FAULT_NO_DEVICE,
    FAULT_NO_KERNEL_IMAGE,
    FAULT_PTX_ONLY,
    FAULT_LEGACY_API,
    FAULT_CUDA_MIXED,
};

enum weight {
    WEIGHT_FATAL,  // the job fails
    WEIGHT_RISK,   // it may fail, or go wrong
    WEIGHT_REMARK, // it is worth knowing, and a healthy job may have it
};

struct symbol {
    const char *name, *version;
    const char *spelled; // demangled
    bool is_lazy;
};

enum copy_relation {
    COPY_HIDDEN,        // later in the search order, and it would do
    COPY_SAME_NAME,     // outside the search, or passed over
    COPY_OTHER_VERSION, // libfoo.so.13 where libfoo.so.4 is needed
    COPY_PROVIDER,      // another library that defines the missing symbols
};

// A file that bears on a fault.
struct copy {
    enum copy_relation relation;
    const char *path;
    const char *soname, *build_id;
    const char *place;  // how it was come upon: "$CUDA_HOME", "module cuda/13.0"
    const char *misfit; // why it will not do; NULL if nothing speaks against it
};

// The detail of an invalid library that has a cure of its own.
#define FAULT_DETAIL_STACK "it needs an executable stack, which dlopen refuses since glibc 2.41"

struct fault {
    enum fault_kind kind;
    const char *name;      // what was asked for; NULL for symbols that name no library
    const char *needed_by; // the file that asked; NULL for the command itself
    const char *path;      // the file that was taken for `name`, if any
    const char *found_by;
    const char *detail; // the observed cause, as a clause
    strings versions;
    VEC(struct symbol) symbols;
    strings searched; // where it was looked for
    strings remarks;  // why places that the user may expect were not searched
    VEC(struct copy) copies;

    enum weight weight;
    const char *occasion; // what loads it while the program runs: "import torch._C"
    const char *source;   // where that is written
    int64_t line;
    bool is_opened;            // `name` is what that occasion asks for, not a dependency of it
    const char *search_option; // the word of the command that decides where it is looked for
    const char *provider;      // the library that is known to define the symbols
    bool is_observed;          // in a real run, and not just predicted
    strings sequel;            // what then became of that run
};
typedef VEC(struct fault) faults;

enum edit_kind {
    EDIT_FORWARD,    // pass the variable `name` on from the launching shell, where it is `value`
    EDIT_PREPEND,    // put `value` first in the list `name`
    EDIT_DROP,       // take `value` out of the list `name`
    EDIT_SET,        // give the variable `name` the value `value`
    EDIT_OPTION,     // give the program the option `name``value`, in place of any other `name`
    EDIT_REMOVE,     // rm `name`
    EDIT_PROGRAM,    // write `value` in place of the program's word
    EDIT_RUN_WITH,   // start the program through the interpreter `name`, with any argument `value`
    EDIT_EXECUTABLE, // chmod +x `name`
    EDIT_UNIX_LINES, // take the carriage returns out of the script `name`
    EDIT_LINK,       // ln -s `value` `name`
    EDIT_DLL_DIRECTORY, // have Python call `name`, which is os.add_dll_directory, with `value`
};

struct edit {
    enum edit_kind kind;
    const char *name, *value;
    const char *uncovers; // the file that dropping an entry lets the loader reach
};
typedef VEC(struct edit) edits;

enum confidence { CONFIDENCE_SUGGESTED, CONFIDENCE_VERIFIED, CONFIDENCE_CONFIRMED };

struct fix {
    const char *text;
    const char *command; // a whole shell line that starts the repaired job, or NULL
    enum confidence confidence;
    int64_t hosts_probed;
};
typedef VEC(struct fix) fixes;

// Edits that were tried on the model.
struct remedy {
    edits edits;
    numbers cures; // indexes of faults
    bool cures_all;
    struct fix *fix;
    struct fix *other_shell; // on Windows, the same for PowerShell
};
typedef VEC(struct remedy) remedies;

// The cards that a file has code for.
struct kernels {
    const char *path;
    strings architectures;
};
typedef VEC(struct kernels) kernel_lists;

struct loading {
    const char *target; // as the user named it
    objects objects;
    faults faults;
    remedies remedies; // best first
    gaps gaps;
    bool is_unjudged; // the gaps leave the main question open
    kernel_lists kernels;
    bool host_is_unknown; // the target is a library, judged alone
    strings own_folders;  // the job's own, where a fix may be looked for; they stay on the host
    strings variables;    // NAME=VALUE, only those that bear on loading
    const char *windows_machine; // "32-bit x86"; NULL unless the target is for Windows
};

extern const struct record_type gap_record, object_record, fix_record, kernels_record,
    loading_record;
extern const char *const confidence_names[];

void gaps_add(struct arena *arena, gaps *list, const char *what, const char *why);
// Whether changing the command or its environment might help.
bool fault_wants_cure(const struct fault *fault);
bool fault_is_of_cuda(const struct fault *fault);
bool fault_is_fatal(const struct fault *fault);
// Whether it strikes only when an undefined function is called.
bool fault_is_lazy(const struct fault *fault);
size_t faults_count_fatal(faults list);

// The facts with only the marked faults, and the remedies for those. May be `facts` itself.
struct loading *loading_with_faults(struct arena *arena, struct loading *facts,
                                    const bool *is_kept);

// Adds `more`, as no heavier than `occasion.weight` and with its occasion, source and line.
void faults_add_occasioned(struct arena *arena, faults *list, faults more, struct fault occasion);
