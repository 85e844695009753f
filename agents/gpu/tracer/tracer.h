// The library that the driver loads into each process that starts it. It sums what CUPTI reports
// on a board (src/facts/gpu_board.h), and never creates a context or waits for a card.
#pragma once

#include "cupti.h"
#include "facts/gpu_board.h"

// A smaller copy costs what a launch does, whatever its size.
enum { BULK_BYTES = 64 << 10 };

extern struct gpu_board *board;

// entry.c
// Stops tracing for good, and leaves CUPTI free for another user.
void tracer_withdraw(const char *why);
bool tracer_is_tracing(void);

// Around each look at the loader's list of files: a child that is forked meanwhile would find that
// list locked for ever.
void begin_listing(void);
void end_listing(void);

// announce.c: gives the watcher a new board. NULL if there is no watcher.
struct gpu_board *announce(void);

// cards.c
int cards_open_driver(void); // returns its CUDA version, as 13000 for 13.0
void cards_note(int device);
void cards_note_primary_contexts(void);

// calls.c: what the host does.
int calls_subscribe(void); // returns CUPTI's result
void calls_unsubscribe(void);
// Launches that come fast are timed only for a while after each call of this.
void calls_resume(void);
// Has `heard` called at the entry and the exit of each driver function that `wants` names.
// There is room for one listener, to be added after calls_subscribe().
void calls_listen(bool (*wants)(const char *function), void (*heard)(const struct cupti_call *));

// sites.c: charges time to the place in the program from which the driver was called.
void sites_charge(int64_t time, bool is_wait);

// activity.c: what the cards do.
int activity_start(void);
void activity_stop(void);

// kernels.c
void kernels_note_module(const char *bytes, size_t size);
void kernels_add(const char *name, int64_t time);

// pending.c: what the MPI checker needs to know.
void pending_start(void);

// rivals.c: the program's own use of CUPTI comes first.
bool rival_may_have_started(void);
// Has the tracer withdraw before any call by which the program takes CUPTI. False if it cannot.
bool rivals_intercept(void);

// Spreads a number over `bits` bits.
static inline size_t scatter(uint64_t number, int bits)
{
    return (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

int64_t tracer_clock(void);
