// Which work on the card the host knows to have ended, by CUDA's rules of order alone. Whatever
// cannot be followed is taken to have ended, so that work is never wrongly called pending.
// All contexts count as one, and so do all threads' own default streams: that only adds order.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ORDER_STREAMS = 64, ORDER_EVENT_BITS = 10, ORDER_LEGACY = 0 };

// For each stream, the number of its latest piece of work that comes before some moment.
struct moment {
    uint64_t after[ORDER_STREAMS];
};

// Starts as zeros.
struct order {
    uint64_t count;
    int stream_count;
    struct moment host;
    struct order_stream {
        uintptr_t handle;
        bool is_blocking; // it takes turns with the legacy default stream
        struct moment tail;
    } streams[ORDER_STREAMS];
    struct order_event {
        uintptr_t handle;
        struct moment moment;
    } events[1 << ORDER_EVENT_BITS];
};

struct ticket {
    int stream;
    uint64_t number;
};

// A stream's index, or -1 if it has yet to be added. The handle 0 is the legacy default stream.
int order_find_stream(const struct order *order, uintptr_t handle);
int order_add_stream(struct order *order, uintptr_t handle, bool is_blocking);
void order_drop_stream(struct order *order, int stream);

struct ticket order_submit(struct order *order, int stream);
void order_record(struct order *order, uintptr_t event, int stream);
void order_forget_event(struct order *order, uintptr_t event);
void order_wait(struct order *order, int stream, uintptr_t event);

// The host has learnt that these have ended.
void order_settle_stream(struct order *order, int stream);
void order_settle_event(struct order *order, uintptr_t event);
void order_settle_all(struct order *order);

static inline bool order_is_pending(const struct order *order, struct ticket ticket)
{
    return ticket.number > order->host.after[ticket.stream];
}
