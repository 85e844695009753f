// What one dynamic loader does that another does not. Distributions build these traits into it,
// so they are read from its own file and not guessed from a version number.
#pragma once

#include "formats/ld_cache.h"
#include "loader/store.h"

enum libc { LIBC_UNKNOWN, LIBC_GLIBC, LIBC_MUSL };

struct runtime {
    enum libc libc;
    const struct elf_machine *machine;
    strings default_path;
    const char *default_path_file; // musl's, if it has one

    // glibc only
    struct ld_cache cache;
    strings configured_preloads;
    const char *lib, *platform; // $LIB and $PLATFORM
    strings hwcaps;             // folders under glibc-hwcaps, best first
    strings legacy_names;       // "tls" and its kin, in the order that they nest
    strings subfolders;         // all that are tried inside each folder, in order, ending with ""
    strings doubtful;           // those that depend on a processor that is not this host's
    int x86_level;              // 0 if the loader does not check it
    uint32_t kernel;        // its release, or 0 if the loader does not hold libraries against it
    uint64_t page_size;     // 0 if it is another host's
    bool trusts_alignments; // that segments state, even if they would fit a larger page
    bool resolves_its_argument; // for $ORIGIN, when the loader itself is the command
    bool aborts_without_versions;
    bool stops_at_named_library; // a versioned symbol is not sought past the library that it names
    bool refuses_pie;            // as a library
    bool fixes_stack_at_start;   // dlopen cannot make it executable
};

const struct runtime *runtime_of(struct store *store, const struct files *files,
                                 struct image *interpreter, const char *path);
// "3.10.0-1160.el7" gives 0x030a00.
uint32_t runtime_kernel_number(const char *release);
