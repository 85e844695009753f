#include "memory.h"

#include "exercise.h"

struct triad {
    struct exercise exercise;
    device_address b, c;
};

static void queue_triad(struct exercise *exercise)
{
    enum { BYTES_PER_THREAD = 16 };
    struct triad *triad = (struct triad *)exercise;
    rig_launch(exercise->rig, "triad", exercise->output_bytes / BYTES_PER_THREAD / BLOCK_THREADS,
               ARGUMENTS(&exercise->output, &triad->b, &triad->c));
}

static const char *check_triad(struct exercise *exercise)
{
    return rig_check_pattern(exercise->rig, exercise->output, exercise->output_bytes, TRIAD_A);
}

struct exercise *exercise_memory(struct rig *rig)
{
    struct device *device = rig->device;
    // The three arrays take half of the room at most, but each must dwarf the cache.
    size_t most = (size_t)2048 * MIB, least = (4 * device->l2_bytes / MIB + 1) * MIB;
    size_t bytes = device_room(device) / 6 / MIB * MIB;
    bytes = bytes > most ? most : bytes < least ? least : bytes;
    struct triad *triad = arena_alloc(rig->arena, sizeof *triad);
    triad->exercise = (struct exercise){
        rig,
        {METRIC_MEMORY, .detail = text_format(rig->arena, "triad on 3 x %zu MiB", bytes / MIB),
         .bytes = 3.0 * (double)bytes},
        device_allocate(device, bytes),
        bytes,
        queue_triad,
        check_triad};
    triad->b = device_allocate(device, bytes);
    triad->c = device_allocate(device, bytes);
    rig_write_pattern(rig, triad->b, bytes, TRIAD_B);
    rig_write_pattern(rig, triad->c, bytes, TRIAD_C);
    return &triad->exercise;
}

struct gpu_measurement memory_check_large(struct rig *rig)
{
    enum { FACTOR = 7, WINDOW = MIB };
    const size_t boundary = (size_t)1 << 32, bytes = boundary + (size_t)64 * MIB;
    const size_t window_start = boundary - WINDOW / 2;
    struct gpu_measurement result = {
        METRIC_LARGE_MEMORY,
        .detail = text_format(rig->arena, "one allocation of %zu MiB", bytes / MIB)};
    device_address words = device_allocate(rig->device, bytes);
    uint32_t *window = arena_alloc(rig->arena, WINDOW);
    rig_write_pattern(rig, words, bytes, FACTOR);
    result.wrong = rig_check_pattern(rig, words, bytes, FACTOR);
    device_download(rig->device, window, words + window_start, WINDOW);
    if (!result.wrong)
        result.wrong = rig_check_copy(rig, window, WINDOW, window_start / sizeof *window, FACTOR);
    return result;
}
