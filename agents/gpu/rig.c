#include "rig.h"

DECLARE_KERNELS(ceilings);

void rig_load(struct rig *rig)
{
    struct device *device = rig->device;
    DEVICE_CALL(device, context_select, device->context);
    rig->module = device_module(device, ceilings_kernels);
    rig->tally = device_copy_of(device, &(uint64_t){0}, sizeof(uint64_t));
}

void rig_launch(struct rig *rig, const char *kernel, size_t blocks, void **arguments)
{
    device_launch(rig->device, device_kernel(rig->device, rig->module, kernel, 0),
                  (struct shape){{(unsigned)blocks}, {BLOCK_THREADS}}, arguments);
}

uint64_t rig_take_tally(struct rig *rig)
{
    uint64_t tally = 0;
    device_download(rig->device, &tally, rig->tally, sizeof tally);
    device_fill(rig->device, rig->tally, 0, sizeof tally);
    return tally;
}

static const char *describe_wrong(struct rig *rig, uint64_t right, uint64_t count)
{
    if (right == count || rig->device->error)
        return NULL;
    return text_format(rig->arena, "%lld of %llu words are wrong", (long long)(count - right),
                       (unsigned long long)count);
}

static size_t blocks_to_fill(const struct rig *rig)
{
    return (size_t)rig->device->multiprocessors * 32;
}

void rig_write_pattern(struct rig *rig, device_address words, size_t bytes, uint32_t factor)
{
    uint64_t count = bytes / sizeof(uint32_t);
    rig_launch(rig, "write_pattern", blocks_to_fill(rig), ARGUMENTS(&words, &count, &factor));
}

const char *rig_check_pattern(struct rig *rig, device_address words, size_t bytes, uint32_t factor)
{
    uint64_t count = bytes / sizeof(uint32_t);
    rig_launch(rig, "tally_pattern", blocks_to_fill(rig),
               ARGUMENTS(&words, &count, &factor, &rig->tally));
    return describe_wrong(rig, rig_take_tally(rig), count);
}

const char *rig_check_copy(struct rig *rig, const uint32_t *words, size_t bytes, uint64_t first,
                           uint32_t factor)
{
    uint64_t count = bytes / sizeof *words, right = 0;
    for (uint64_t i = 0; i < count; i++)
        right += words[i] == pattern_word(first + i, factor);
    return describe_wrong(rig, right, count);
}

const char *rig_check_tiling(struct rig *rig, struct tiling tiling, size_t rows)
{
    rig_launch(rig, "tally_tiling", rows, ARGUMENTS(&tiling, &rig->tally));
    return describe_wrong(rig, rig_take_tally(rig), rows * tiling.width);
}

void rig_unload(struct rig *rig, const char *step)
{
    device_release(rig->device);
    int error = rig->device->error;
    if (!error || rig->card->error)
        return;
    rig->card->error = error;
    rig->card->error_name = text_copy(rig->arena, driver_error_name(error));
    rig->card->failed_step = step;
}

void rig_keep(struct rig *rig, struct gpu_measurement measurement)
{
    if (rig->device->error == DRIVER_OUT_OF_MEMORY && !measurement.wrong)
        measurement.skipped = RIG_NO_ROOM;
    else if (rig->device->error && !measurement.wrong)
        return;
    vec_push(rig->arena, &rig->card->measurements, measurement);
}
