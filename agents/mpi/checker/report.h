// Telling the agent, by way of the board. The checker never writes to the program's streams.
#pragma once

#include "checker/sites.h"

// The place for a list's next item, or NULL. Counting it makes it visible.
#define BOARD_NEXT(list)                                                                           \
    (checker.board->list.count < BOARD_ROOM(checker.board->list)                                   \
         ? &checker.board->list.items[checker.board->list.count]                                   \
         : NULL)

// Makes the board and hands it to the agent. False if there is no agent.
bool report_connect(void);
// Returns once the agent has passed on what the board holds. Safe in a signal handler.
void report_flush(void);

struct party {
    place_id place;
    int rank; // BOARD_NOBODY for this one
};

static inline struct party party_here(const struct site *site)
{
    return (struct party){site ? site->place : 0, BOARD_NOBODY};
}

// A repeat is only counted. A new fault has left the host by the time that these return.
void report(enum mpi_fault fault, const struct site *site, struct party other, const char *format,
            ...) PRINTF_LIKE(4);
void report_call(struct call *call, enum mpi_fault fault, const struct site *other,
                 const char *format, ...) PRINTF_LIKE(4);
// For a call that has no site here. FUNCTION_COUNT stands for a function outside the table.
void report_between(enum mpi_fault fault, enum function_id function, place_id place,
                    struct party other, const char *format, ...) PRINTF_LIKE(5);
// Also marks the call as one that cannot be followed. Returns false.
bool report_invalid(struct call *call, const char *format, ...) PRINTF_LIKE(2);
bool report_is_repeat(enum mpi_fault fault, const struct site *site, place_id other);

void report_gap(const char *what, const char *why);
void report_link(enum link_kind kind, int64_t step, int peer, int64_t key, place_id place);
