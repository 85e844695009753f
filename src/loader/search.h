// For the loader's own files: finding the file for a needed name.
#pragma once

#include "loader/process.h"

// One list of folders, or the cache, in the order that they are searched.
struct search_step {
    enum route route;
    const struct loaded *owner;
    strings folders;
};
typedef VEC(struct search_step) search_steps;

struct candidate {
    const char *path;
    bool ends_folder; // no other file is tried in its folder
};
typedef VEC(struct candidate) candidates;

enum verdict {
    VERDICT_TAKE,
    VERDICT_ABSENT,
    VERDICT_FOREIGN,  // passed over
    VERDICT_END_STEP, // the rest of this step is given up
    VERDICT_FATAL,
    VERDICT_FATAL_FOREIGN,
};

// What differs between glibc and musl.
struct search_rules {
    strings (*library_path)(struct process *process, const char *value);
    strings (*run_path)(struct process *process, const struct loaded *object);
    // The name as the search uses it; NULL if the loader refuses it.
    const char *(*expand_name)(struct process *process, const struct loaded *asker,
                               const char *name);
    search_steps (*steps)(struct process *process, const struct loaded *asker);
    candidates (*candidates)(struct process *process, const struct search_step *step,
                             const struct loaded *asker, const char *name);
    enum verdict (*judge)(const struct process *process, const struct image *image,
                          const char **why);
    // Adds why places that a user would expect to be searched were not.
    void (*explain_miss)(struct process *process, const struct loaded *asker, struct fault *fault);
};

// The next object whose run path `object` inherits, or NULL.
static inline const struct loaded *search_ancestor(const struct process *process,
                                                   const struct loaded *object)
{
    return object->is_opened ? process->program : object->needed_by;
}

extern const struct search_rules glibc_rules, musl_rules;

// Fills in the path, image and route of `found`. Otherwise returns false and describes the fault.
bool search_library(struct process *process, const struct loaded *asker, struct loaded *found,
                    struct fault *fault);
// Adds the other copies that `asker` would have found to those that `winner` hides.
void search_hidden(struct process *process, const struct loaded *asker, const char *name,
                   struct loaded *winner);
const char *search_describe_foreign(const struct process *process, const struct elf_file *file);
// Has the store read what ld.so.cache offers for the needs of these objects. Changes no result.
void search_read_ahead(struct process *process, loaded_list askers);
