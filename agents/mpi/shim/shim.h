// What the preloaded shim and an ABI's checker know of each other. The shim needs only libc, and
// never looks at an argument: MPI's are all integers or pointers, so each travels as one word.
#pragma once

#include "facts/mpi_board.h"

#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

enum function_id {
#define FUNCTION(name, ...) ID_##name,
#include "functions.def"
#undef FUNCTION
    FUNCTION_COUNT
};

typedef uintptr_t word;
enum { MOST_ARGUMENTS = 13 };
typedef int mpi_function(word, word, word, word, word, word, word, word, word, word, word, word,
                         word);

struct invocation {
    word arguments[MOST_ARGUMENTS];
    enum function_id id;
    bool is_profiling_name; // PMPI_
    void *caller;
    mpi_function *next;
};

static inline int invocation_forward(const struct invocation *invocation)
{
    const word *a = invocation->arguments;
    return invocation->next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                            a[11], a[12]);
}

struct module {
    const char *path; // empty for the program
    uintptr_t bias;
    const unsigned char *build_id;
    size_t build_id_size;
};

// What a thread is known to come after, on one clock for the whole process.
struct thread_order {
    uint64_t seen, own;
    bool makes_helpers; // the threads that it creates are a library's
};

struct shim {
    const char *library; // the MPI's path
    bool (*module_at)(const void *address, struct module *module);
    // The size that malloc was asked for, if `start` is known to begin a block; otherwise 0.
    size_t (*block_size)(const void *start);
    // Calls `on_free` when that block is freed.
    void (*watch_block)(const void *start, void (*on_free)(const void *start));
    struct thread_order *(*thread_order)(void);
    uint64_t (*tick)(void);
    void (*move_census)(struct board_census *to);
};

typedef int checker_entry(struct invocation *invocation);
// The checker's one symbol. Returns NULL if there is nobody to report to.
typedef checker_entry *checker_start(const struct shim *shim);
#define CHECKER_START "jobdoctor_checker_start"

bool shim_module_at(const void *address, struct module *module);
size_t shim_block_size(const void *start);
void shim_watch_block(const void *start, void (*on_free)(const void *start));
struct thread_order *shim_thread_order(void);
uint64_t shim_tick(void);
void shim_move_census(struct board_census *to);
// Called early: a later dlsym would free the very message of dlerror that is being printed.
void shim_find_writers(void);

// Whether the file's name starts with one of the space-separated prefixes.
bool module_is_among(const char *path, const char *prefixes);
