// What jobdoctor knows of each launcher: its options, and how it starts a rank.
#pragma once

#include "system/files.h"

enum option_role {
    ROLE_OTHER,
    ROLE_HOST_LIST,
    ROLE_HOST_FILE,
    ROLE_COUNT,
    ROLE_BINDING,
    ROLE_PLACEMENT, // a probe of one host leaves out this role and those above
    ROLE_DIRECTORY,
    ROLE_SEARCH_PATH,
    ROLE_VARIABLE, // NAME, NAME=VALUE or NAME VALUE

    ROLE_EXPORT, // a list of NAME and NAME=VALUE, beside which nothing is forwarded
    ROLE_PROTOCOL,
    ROLE_ALLOCATION,
    ROLE_PARAMETER, // --mca NAME VALUE
    ROLE_APP_FILE,
    ROLE_OUTPUT,  // redirects or decorates output, so a probe leaves it out
    ROLE_NO_JOB,  // the launcher only prints something
    ROLE_REFUSED, // a probe could not show what the ranks would see
};

enum { OPTIONAL_VALUE = -1 }; // it must then be part of the same word

struct option_spec {
    const char *names; // without dashes, separated by spaces
    int values;
    enum option_role role;
    bool is_local; // it applies to its own segment only
};

enum launcher_family { LAUNCHER_OPEN_MPI, LAUNCHER_HYDRA, LAUNCHER_SLURM };

struct launcher {
    const char *name;
    const struct option_spec *options; // ends with NULL names
    const struct option_spec *inherited_options;
    enum launcher_family family;
    bool uses_getopt;         // one dash starts letters, and a value may follow a letter at once
    bool takes_equals;        // -n=4
    bool groups_letters;      // -qv
    bool searches_directory;  // a bare program name is also looked for in the working directory
    bool has_shell_fallback;  // a text file with no #! line is given to /bin/sh
    bool tolerates_directory; // a rank whose working directory is absent starts in its home
    const char *app_file_blanks;
    const char *host_option, *directory_option;

    const char *rank_variable, *size_variable, *host_file_variable;
    const char *local_rank_variable, *local_size_variable; // the same, within one host
};

extern const struct launcher open_mpi_launcher, hydra_launcher, intel_launcher, slurm_launcher;

// The option with this name, given without dashes, or NULL.
const struct option_spec *launcher_option(const struct launcher *launcher, const char *name);

// Whether the word is spelled like an MPI launcher.
bool launcher_is_named(const char *word);
// The launcher that the program at `path` is, or NULL.
const struct launcher *launcher_identify(struct arena *arena, const struct files *files,
                                         const char *path);

// The rank and the job's size, from the environment of a rank of the named launcher, or of any.
void launcher_read_rank(const char *name, strings environment, int64_t *rank, int64_t *size);

// How many ranks share this one's host; 0 if that is not known.
int64_t launcher_count_local_ranks(const char *name, strings environment);

// Whether the launcher reads a file of segments as one line, so that only ":" parts them.
bool launcher_joins_lines(struct arena *arena, const struct files *files, const char *path);
