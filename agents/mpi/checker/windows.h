// One-sided communication: windows, their epochs, and the accesses made in them.
#pragma once

#include "checker/buffers.h"
#include "checker/comms.h"

enum { MOST_WINDOW_HOLDS = 32 };

struct target {
    int64_t size, unit; // of its window; the unit is 0 if they are not known
    bool is_locked, is_started, is_posted_to;
    struct board_comm *posts, *completions; // how many this rank has made towards it
};

struct window {
    struct comm *comm; // its own, for its fences
    const struct site *made;
    const char *base;
    place_id frame; // the owner of the stack frame that holds its memory, or 0
    int64_t thread;
    struct window *next;

    const struct site *fence, *fenced_access, *lock, *start, *post; // what is open, or NULL
    int locks;
    bool is_all_locked;
    int64_t fences;
    struct target *targets;

    int hold_count;
    struct {
        struct hold hold;
        int target;
    } holds[MOST_WINDOW_HOLDS];
};

// Looks at the buffers of accesses to one target or BOARD_ANY, and with `ends` gives them back.
void window_look_at_buffers(struct window *window, int target, const struct site *now, bool ends);
