// Buffers: whether they exist and are large enough, and what may happen to them while MPI has them.
#pragma once

#include "checker/payload.h"

enum use {
    USE_READ,
    USE_WRITTEN,
    USE_CAPACITY, // written, but perhaps only in part
};

// Checks the count and type of a side, and then `repeats` times as much of its buffer.
// False if an argument is invalid.
bool buffer_read(struct call *call, const struct side *side, int64_t repeats, enum use use,
                 struct data *data);
// The same, for a buffer of which MPI uses only some parts: the first `leading` elements, and the
// last.
bool buffer_fits(struct call *call, const struct side *side, int64_t leading, enum use use);
// What `buffer_read` leaves until a persistent request is started.
void buffer_start(struct call *call, const struct data *data, enum use use);
// Within one call.
void buffers_check_apart(struct call *call, const struct data *sent, const struct data *received);

enum { WATCHED_BYTES = 32 };

// A buffer that MPI has been given and has not given back.
struct hold {
    const struct site *site; // NULL if it is not in use
    struct data data;
    char *lowest, *highest;
    enum use use;
    uint64_t checksum;
    int watched;
    uint32_t changed; // a bit for each watched byte
    unsigned char seen[WATCHED_BYTES];
    struct hold *newer, *older;
};

// `checksum` is that of a buffer that is read, or 0. `is_scratch`: MPI may write it many times.
void hold_begin(struct hold *hold, const struct site *site, const struct data *data, enum use use,
                uint64_t checksum, bool is_scratch);
// MPI writes each byte of a message once, so a byte that is seen to change twice had another
// writer.
void hold_look(struct hold *hold, const struct site *now);
// Checks the buffer for the last time, unless `now` is NULL.
void hold_end(struct hold *hold, const struct site *now);
