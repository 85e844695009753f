// Sums CUPTI's records of what ran on the cards.
#include "timeline.h"
#include "tracer.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SMALLEST_BUFFER = 4 << 10,
    LARGEST_BUFFER = 1 << 20,
    BUFFER_LIFE = 50000000,
    SHORT_PAUSE = 65000,
    LAUNCH_LATENCY = 10000, // the least that an idle card takes to go on after the host has waited
};

static const int kinds[] = {RECORD_KERNEL, RECORD_COPY, RECORD_FILL, RECORD_PEER_COPY, RECORD_JIT};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct timeline kernel_line, copy_line, work_line, busy_line;
static int64_t last_duration;

static bool is_whole(uint64_t start, uint64_t end)
{
    const uint64_t month = UINT64_C(30) * 86400 * 1000000000;
    return start && end >= start && end - start < month;
}

static void add_busy(uint64_t start, uint64_t end, bool is_bulk_copy, bool is_in_graph)
{
    const int64_t idle = board->last_work && !is_in_graph ? (int64_t)start - board->last_work : 0;
    if (idle > 0 && idle < SHORT_PAUSE && !is_bulk_copy) {
        board->time.starved += idle;
        board->starved_launches++;
    }
    if (idle > 0 && last_duration)
        board->time.unhidden +=
            idle < last_duration + LAUNCH_LATENCY ? idle : last_duration + LAUNCH_LATENCY;
    last_duration = 0;
    board->time.busy += timeline_cover(&busy_line, start, end);
    if (!is_bulk_copy)
        board->time.work += timeline_cover(&work_line, start, end);
    if (!board->first_work || (int64_t)start < board->first_work)
        board->first_work = (int64_t)start;
    if ((int64_t)end > board->last_work)
        board->last_work = (int64_t)end;
}

static void add_kernel(const struct cupti_kernel *kernel)
{
    if (!is_whole(kernel->start, kernel->end))
        return;
    add_busy(kernel->start, kernel->end, false, kernel->graph_node);
    last_duration = (int64_t)(kernel->end - kernel->start);
    board->time.kernel += timeline_cover(&kernel_line, kernel->start, kernel->end);
    board->launches++;
    board->single_launches += !kernel->graph_node;
    kernels_add(kernel->name ? kernel->name : "", last_duration);
}

static void add_copy(const struct cupti_copy *copy)
{
    if (!is_whole(copy->start, copy->end))
        return;
    const bool is_bulk = copy->kind == RECORD_COPY && copy->direction >= COPY_TO_CARD &&
                         copy->direction <= COPY_FROM_ARRAY && copy->bytes >= BULK_BYTES;
    add_busy(copy->start, copy->end, is_bulk, copy->kind != RECORD_PEER_COPY && copy->graph_node);
    board->time.copy += timeline_cover(&copy_line, copy->start, copy->end);
    board->copies += copy->kind != RECORD_FILL;
    if (!is_bulk)
        return;
    const bool is_pageable =
        copy->source_memory == MEMORY_PAGEABLE || copy->target_memory == MEMORY_PAGEABLE;
    *(is_pageable ? &board->time.pageable : &board->time.pinned) +=
        (int64_t)(copy->end - copy->start);
    *(is_pageable ? &board->pageable_bytes : &board->pinned_bytes) += (int64_t)copy->bytes;
}

static void add_compilation(const struct cupti_jit *jit)
{
    if (jit->operation == JIT_COMPILE && is_whole(jit->start, jit->end))
        board->time.compile += (int64_t)(jit->end - jit->start);
}

// CUPTI keeps a buffer while it holds unfinished work, which for a busy card means until it is
// full. So its size follows the rate of launches, and a crash loses only the last moments.
static void offer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    static _Atomic size_t wanted = SMALLEST_BUFFER;
    static _Atomic int64_t last_offer;
    const int64_t now = tracer_clock(), life = now - last_offer;
    last_offer = now;
    *size = wanted;
    if (life < BUFFER_LIFE / 2 && *size < LARGEST_BUFFER)
        *size *= 2;
    else if (life > BUFFER_LIFE * 3 / 2 && *size > SMALLEST_BUFFER)
        *size /= 2;
    wanted = *size;
    *buffer = malloc(*size);
    *most_records = 0;
}

static void take(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    size_t dropped = 0;
    (void)size;
    cupti.count_dropped(context, stream, &dropped);
    pthread_mutex_lock(&lock);
    board->lost_records += (int64_t)dropped;
    for (const uint32_t *record = NULL; used && !cupti.next_record(buffer, used, &record);) {
        if (*record == RECORD_KERNEL)
            add_kernel((const void *)record);
        else if (*record == RECORD_JIT)
            add_compilation((const void *)record);
        else if (*record == RECORD_COPY || *record == RECORD_FILL || *record == RECORD_PEER_COPY)
            add_copy((const void *)record);
    }
    pthread_mutex_unlock(&lock);
    free(buffer);
}

int activity_start(void)
{
    int result = cupti.offer_buffers(offer, take);
    for (size_t i = 0; !result && i < sizeof kinds / sizeof *kinds; i++)
        result = cupti.enable(kinds[i]);
    if (result)
        activity_stop();
    return result;
}

void activity_stop(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        cupti.disable(kinds[i]);
    cupti.flush(CUPTI_FORCED);
}
