#include "pending_order.h"

#include "tracer.h"

// Work is numbered across all streams, so what a moment says of a stream's former owner is
// harmless.
static void join(const struct order *order, struct moment *into, const struct moment *from)
{
    for (int i = 0; i <= order->stream_count; i++)
        if (from->after[i] > into->after[i])
            into->after[i] = from->after[i];
}

int order_find_stream(const struct order *order, uintptr_t handle)
{
    for (int i = 0; i <= order->stream_count; i++)
        if (order->streams[i].handle == handle)
            return i;
    return -1;
}

int order_add_stream(struct order *order, uintptr_t handle, bool is_blocking)
{
    int stream = 1;
    while (stream <= order->stream_count && order->streams[stream].handle)
        stream++;
    if (stream == ORDER_STREAMS) {
        order_settle_all(order);
        order->stream_count = 0;
        stream = 1;
    }
    if (stream > order->stream_count)
        order->stream_count = stream;
    order->streams[stream] = (struct order_stream){handle, is_blocking};
    return stream;
}

// The stream's end, where the next thing that is put in it would begin.
static struct moment *tail_of(struct order *order, int stream)
{
    struct moment *tail = &order->streams[stream].tail;
    if (order->streams[stream].is_blocking)
        join(order, tail, &order->streams[ORDER_LEGACY].tail);
    for (int i = 1; stream == ORDER_LEGACY && i <= order->stream_count; i++)
        if (order->streams[i].is_blocking)
            join(order, tail, &order->streams[i].tail);
    return tail;
}

void order_drop_stream(struct order *order, int stream)
{
    order_settle_stream(order, stream);
    order->streams[stream].handle = 0;
}

struct ticket order_submit(struct order *order, int stream)
{
    return (struct ticket){stream, tail_of(order, stream)->after[stream] = ++order->count};
}

static struct order_event *slot_of(struct order *order, uintptr_t event)
{
    return &order->events[scatter(event, ORDER_EVENT_BITS)];
}

void order_record(struct order *order, uintptr_t event, int stream)
{
    struct order_event *slot = slot_of(order, event);
    *slot = (struct order_event){event, *tail_of(order, stream)};
}

void order_forget_event(struct order *order, uintptr_t event)
{
    slot_of(order, event)->handle = 0;
}

static void follow(struct order *order, struct moment *follower, uintptr_t event)
{
    const struct order_event *slot = slot_of(order, event);
    if (slot->handle == event)
        join(order, follower, &slot->moment);
    else
        for (int i = 0; i <= order->stream_count; i++)
            follower->after[i] = order->count;
}

void order_wait(struct order *order, int stream, uintptr_t event)
{
    follow(order, tail_of(order, stream), event);
}

void order_settle_stream(struct order *order, int stream)
{
    join(order, &order->host, tail_of(order, stream));
}

void order_settle_event(struct order *order, uintptr_t event)
{
    follow(order, &order->host, event);
}

void order_settle_all(struct order *order)
{
    for (int i = 0; i <= order->stream_count; i++)
        order->host.after[i] = order->count;
}
