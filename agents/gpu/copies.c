#include "copies.h"

#include "exercise.h"

#include <stdlib.h>

enum { FACTOR = 11, PEER_ALREADY_ENABLED = 704 };

struct copy {
    struct exercise exercise;
    device_address source, target;
    uint32_t *host;
    struct rig *receiver; // the other card
};

// Long enough that starting the copy costs nothing.
static size_t choose_bytes(struct rig *rig, size_t most)
{
    size_t bytes = most;
    while (bytes > (size_t)16 * MIB && bytes > device_room(rig->device) / 4)
        bytes /= 2;
    return bytes;
}

static void queue_copy(struct exercise *exercise)
{
    const struct copy *copy = (struct copy *)exercise;
    // The driver tells from an address whose memory it is.
    DEVICE_CALL(exercise->rig->device, copy, copy->target, copy->source, exercise->output_bytes,
                NULL);
}

static const char *check_copy(struct exercise *exercise)
{
    const struct copy *copy = (struct copy *)exercise;
    return exercise->output
               ? rig_check_pattern(exercise->rig, exercise->output, exercise->output_bytes, FACTOR)
               : rig_check_copy(exercise->rig, copy->host, exercise->output_bytes, 0, FACTOR);
}

static struct copy *new_copy(struct rig *rig, enum gpu_metric metric, size_t bytes)
{
    return ARENA_NEW(rig->arena, struct copy,
                     {rig,
                      {metric, .detail = text_format(rig->arena, "%zu MiB", bytes / MIB),
                       .bytes = (double)bytes},
                      .output_bytes = bytes,
                      .queue = queue_copy,
                      .check = check_copy});
}

static void free_pageable(struct exercise *exercise)
{
    free(((struct copy *)exercise)->host);
}

struct exercise *exercise_copy(struct rig *rig, enum gpu_metric metric)
{
    bool is_pinned = metric == METRIC_PINNED_UP || metric == METRIC_PINNED_DOWN;
    size_t bytes = choose_bytes(rig, (size_t)(is_pinned ? 128 : 64) * MIB);
    struct copy *copy = new_copy(rig, metric, bytes);
    device_address on_card = device_allocate(rig->device, bytes);
    copy->host = is_pinned ? device_allocate_pinned(rig->device, bytes) : calloc(1, bytes);
    copy->exercise.takes_fastest = is_pinned;
    copy->exercise.finish = is_pinned ? NULL : free_pageable;
    if (!copy->host) {
        copy->exercise.result.skipped = "the host has too little memory";
    } else if (metric == METRIC_PINNED_UP || metric == METRIC_PAGEABLE_UP) {
        for (size_t i = 0; i < bytes / sizeof *copy->host; i++)
            copy->host[i] = pattern_word(i, FACTOR);
        copy->source = (uintptr_t)copy->host;
        copy->target = copy->exercise.output = on_card;
    } else {
        memset(copy->host, 0xff, bytes);
        rig_write_pattern(rig, on_card, bytes, FACTOR);
        copy->source = on_card;
        copy->target = (uintptr_t)copy->host;
    }
    return &copy->exercise;
}

static const char *check_on_receiver(struct exercise *exercise)
{
    const struct copy *copy = (struct copy *)exercise;
    struct device *receiver = copy->receiver->device;
    DEVICE_CALL(receiver, context_select, receiver->context);
    return rig_check_pattern(copy->receiver, copy->target, exercise->output_bytes, FACTOR);
}

static bool connect_directly(struct device *from, const struct device *to)
{
    int is_possible = 0;
    if (from->error || driver.device_reaches_peer(&is_possible, from->card, to->card) ||
        !is_possible)
        return false;
    int result = driver.context_enable_peer(to->context, 0);
    return !result || result == PEER_ALREADY_ENABLED;
}

struct gpu_measurement copies_measure_peer(struct rig *from, struct rig *to)
{
    rig_load(to);
    size_t bytes = choose_bytes(to, (size_t)256 * MIB);
    struct copy *copy = new_copy(from, METRIC_PEER, bytes);
    copy->exercise.check = check_on_receiver;
    copy->receiver = to;
    copy->target = device_allocate(to->device, bytes);
    device_fill(to->device, copy->target, 0xff, bytes);
    device_wait(to->device);

    rig_load(from);
    copy->source = device_allocate(from->device, bytes);
    rig_write_pattern(from, copy->source, bytes, FACTOR);
    copy->exercise.result.detail =
        text_format(from->arena, "to card %lld, %s", (long long)to->card->number,
                    connect_directly(from->device, to->device) ? "directly" : "through the host");
    struct gpu_measurement result =
        to->device->error ? copy->exercise.result : exercise_measure(&copy->exercise);

    if (to->device->error)
        result.skipped =
            text_format(from->arena, "card %lld failed to receive: %s", (long long)to->card->number,
                        driver_error_name(to->device->error));
    driver.context_select(to->device->context);
    rig_unload(to, gpu_metric_names[METRIC_PEER]);
    driver.context_select(from->device->context);
    return result;
}
