// The places that call MPI. Finding one costs a table look-up; the stack is unwound only once.
#pragma once

#include "checker/python.h"

enum origin { ORIGIN_PROGRAM, ORIGIN_PYTHON, ORIGIN_BINDING, ORIGIN_LIBRARY };

struct site {
    const void *address;
    enum function_id function;
    enum origin origin;
    int number; // on the board
    place_id place;
    uint64_t calls;
    bool is_bound;           // it calls through a Fortran or C++ binding
    ptrdiff_t return_slot;   // of a binding: how far up the stack the program's return address was
    int64_t longest_span[2]; // of the buffers that it has read and written
    enum { MESSAGES_UNSEEN, MESSAGES_MOVE, MESSAGES_STAND } messages; // before a wait here
    struct board_standstill *standstill;
};

struct site *site_of_caller(const struct invocation *invocation);
// Looks through a language binding to the code that called it.
struct site *site_in_program(struct site *site, const struct invocation *invocation);
struct site *site_in_python(const struct python_line *line, enum function_id function);
struct site *site_numbered(int number);

// Costly checks are made on a site's first calls, and ever more rarely after that.
static inline bool is_sampled(uint64_t calls)
{
    return calls <= 8 || !(calls & (calls - 1));
}

// 0 if no loaded file holds the address.
place_id place_of(const void *address);

// The innermost place on this thread's stack that is outside MPI and libc.
place_id place_in_program(void);

// Finds the function whose frame holds `address`, on this thread's stack.
bool frame_holding(const void *address, place_id *owner, int64_t *offset);
