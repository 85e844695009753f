// The objects that the program holds, by handle. A handle that is not here was made out of the
// checker's sight, which is never a mistake.
#pragma once

#include "checker/sites.h"

struct handle {
    word value;
    enum handle_kind kind;
    int references; // MPI may give out one handle many times; 0 once it is freed
    const struct site *made, *freed;
    bool is_committed;
    int in_use;    // of a request's references, those that a call is completing
    int unsettled; // and those that no doubt has settled yet
    void *object;
    struct handle *next;
};

// MPICH's handles are ints, which leave the upper half of a word undefined.
#define HANDLE_WORD(value)                                                                         \
    (sizeof(MPI_Comm) == sizeof(int) ? (word)(unsigned)(word)(value) : (word)(value))

struct handle *handle_find(enum handle_kind kind, word value);
// One more reference. `made` is NULL for an object that the program need not free.
struct handle *handle_add(enum handle_kind kind, word value, const struct site *made);
void handle_remove(struct handle *handle);

// Checks a handle that the call is about to use, and gives its entry if there is one.
bool handle_check(struct call *call, enum handle_kind kind, word value, struct handle **entry);
// Enters the object that a successful call has made, unless it is a null or predefined one.
struct handle *handle_add_made(const struct call *call);
// Marks the object that the call's first argument points to as freed, before MPI can reuse it.
void *handle_retire(struct call *call, enum handle_kind kind);

void handles_each(enum handle_kind kind, void (*visit)(const struct handle *handle));
void handles_report_leaks(void);
