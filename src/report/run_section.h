// The part of a report that only `run` has.
#pragma once

#include "report/time_section.h"

// A message as one of its two ranks saw it.
struct message_view {
    const char *type, *values, *checksum, *at;
    int64_t count, bytes;
};

struct listed_message {
    int64_t from, to, tag;
    struct message_view *sent, *arrived; // either is NULL if it was not seen
};

struct run_section {
    int64_t status; // the job's own
    int64_t ranks, calls;
    const char *mpi;
    VEC(struct listed_message) messages;
    struct time_section *time;
    bool never_started; // it was ended in MPI_Init, by no fault of its own
};

extern const struct record_type run_section_record;

// Whether both ranks took a checksum, and the two differ.
bool message_differs(const struct listed_message *message);
void run_section_render(struct page *page, const struct run_section *section);
