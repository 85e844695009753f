// A rank's surroundings, as far as they decide whether the ranks can work together.
#pragma once

#include "facts/loading.h"

enum mpi_family { MPI_UNKNOWN, MPI_OPEN_4, MPI_OPEN_5, MPI_MPICH, MPI_INTEL };

struct mpi_library {
    enum mpi_family family;
    const char *path;
    const char *caller; // the file that calls MPI_Init, or NULL
    bool is_certain;    // the program itself does, and can load no other MPI
    strings protocols;  // by which it can learn its rank: "pmi", "pmix", "slurm"
    strings launchers;  // its own, on this host
};

struct interface {
    const char *name, *address;
    const char *network; // "10.0.0.0/24"
    bool is_idle;        // it has no carrier, like a bridge with no container
};
typedef VEC(struct interface) interfaces;

enum file_role { FILE_LIBRARY, FILE_PROGRAM, FILE_INTERPRETER, FILE_INPUT };

// What tells two files apart, where the loading facts have no build ID for them.
struct fingerprint {
    const char *name, *path, *digest;
    enum file_role role;
};

struct setting {
    strings protocols; // those that the launcher offers
    struct mpi_library *mpi;
    strings variables;  // NAME=VALUE, for those that change how a job runs
    strings parameters; // Open MPI's, as NAME=VALUE, from the environment or its files
    VEC(struct fingerprint) fingerprints;
    const char *step_hosts; // where a scheduler runs the job: "n[1-3]"

    int64_t cpu_count;
    interfaces interfaces;
    bool has_routes; // to other networks, besides the default one
    const char *rdma_device;
    int64_t locked_memory, stack;   // the limits in bytes; -1 if there is none
    VEC(struct loading) transports; // plug-ins that are wanted here and cannot load

    const char *driver_version;
    strings cards; // the names of all that the job may use
};

extern const struct record_type setting_record;

// "Open MPI 4".
const char *mpi_family_name(enum mpi_family family);
// From the soname alone, which cannot tell versions or vendors of one ABI apart.
enum mpi_family mpi_family_of_name(const char *soname);

// The variable that names the interfaces to use; NULL for Open MPI, which has parameters.
const char *interface_variable_of(enum mpi_family family);

// The names in setting.variables.
extern const char setting_variable_names[];

// Whether the MPI library can learn its rank from what the launcher offers.
bool setting_suits_mpi(const struct setting *setting);
// Whether one of Open MPI's lists, "a,b" or "^a,b" or none at all, lets it use the component.
bool setting_allows(struct arena *arena, const char *list, const char *component);
