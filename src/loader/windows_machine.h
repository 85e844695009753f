// The Windows whose loader is modelled: this one, a drive C: under --root, or one that is not at
// hand. It turns paths as Windows takes them into paths among the files, and back.
#pragma once

#include "formats/pe_file.h"
#include "loader/store.h"
#include "system/windows_host.h"

struct windows_machine {
    struct store *store;
    const struct windows_host *host; // NULL unless jobdoctor runs on it
    bool is_on_windows;              // paths among the files start with their drive: /C:/Windows
    bool has_drive;
    const char *windows_folder, *system32, *syswow64; // NULL where there is none
    struct map listings;
};

// One for each store.
struct windows_machine *windows_machine_of(struct store *store, const struct files *files);

// The path among the files, in the letter case that it has there. It need not exist.
// NULL if it is on a drive that is not at hand.
const char *windows_locate(struct windows_machine *machine, const struct files *files,
                           const char *written);
// The path as a user of that machine would write it. NULL stays NULL.
const char *windows_spell(struct arena *arena, const struct windows_machine *machine,
                          const char *path);
// What is in `folder` under that name in any letter case, or NULL. `name` may lead through folders.
const char *windows_find(struct windows_machine *machine, const struct files *files,
                         const char *folder, const char *name);
// The paths in `folder` whose names, in lower case, match one of the patterns. Newest first.
strings windows_list(struct windows_machine *machine, const struct files *files, const char *folder,
                     const char *patterns);
// Never NULL; a file that cannot be read has a defect.
const struct pe_file *windows_read(struct windows_machine *machine, const struct files *files,
                                   const char *path);

// Names of variables have no letter case either. The last assignment counts.
const char *windows_variable(struct arena *arena, strings environment, const char *name);
// The entries of a list such as PATH.
strings windows_entries(struct arena *arena, const struct windows_machine *machine,
                        const char *list);
