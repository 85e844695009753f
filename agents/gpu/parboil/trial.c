#include "parboil/trial.h"

#include "parboil/random.h"

#include <math.h>

static const size_t element_bytes[] = {
    [ELEMENT_FLOAT] = 4, [ELEMENT_U8] = 1, [ELEMENT_U16] = 2, [ELEMENT_U32] = 4};

void trial_describe(struct trial *trial, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    trial->result.size = text_vformat(trial->device->arena, format, arguments);
    va_end(arguments);
}

driver_handle trial_kernel(struct trial *trial, const char *name)
{
    return device_kernel(trial->device, trial->module, name, 0);
}

struct output trial_output(struct trial *trial, struct output output)
{
    // As a float this is about -1.7e38.
    enum { POISON = 0xfe };
    size_t bytes = output.count * element_bytes[output.element];
    output.address = device_allocate(trial->device, bytes);
    device_fill(trial->device, output.address, POISON, bytes);
    return output;
}

struct batch {
    void (*pass)(struct device *, void *);
    void *context;
    int passes;
};

static void run_batch(struct device *device, void *context)
{
    const struct batch *batch = context;
    for (int i = 0; i < batch->passes; i++)
        batch->pass(device, batch->context);
}

void trial_time(struct trial *trial, void (*pass)(struct device *, void *), void *context)
{
    enum { BATCHES = 7, MOST_PASSES = 50 };
    const double batch_seconds = 2e-3;
    struct suite_result *result = &trial->result;
    bool is_small = result->bytes < fmax((double)trial->device->l2_bytes, 32e6);
    if (!result->paced_by && is_small && result->flops < result->bytes)
        result->paced_by = "launches and the cache";
    result->seconds = device_time(trial->device, 1, pass, context);
    if (trial->size != SUITE_TEST_SIZE && result->seconds > 0) {
        // Short passes run back to back, or the timer's own few microseconds would count.
        int passes = (int)fmin(ceil(batch_seconds / result->seconds), MOST_PASSES);
        struct batch batch = {pass, context, passes};
        result->seconds = device_time(trial->device, BATCHES, run_batch, &batch) / passes;
    }
}

double listed_u32(const void *problem, size_t index)
{
    return ((const uint32_t *)problem)[index];
}

enum { PIECE_ELEMENTS = 16384 };

union piece {
    float floats[PIECE_ELEMENTS];
    uint8_t u8[PIECE_ELEMENTS];
    uint16_t u16[PIECE_ELEMENTS];
    uint32_t u32[PIECE_ELEMENTS];
};

static double element_at(const union piece *piece, enum element element, size_t index)
{
    switch (element) {
    case ELEMENT_FLOAT:
        return piece->floats[index];
    case ELEMENT_U8:
        return piece->u8[index];
    case ELEMENT_U16:
        return piece->u16[index];
    default:
        return piece->u32[index];
    }
}

void trial_check_range(struct trial *trial, const struct output *output, size_t first, size_t count,
                       reference *expected, const void *problem)
{
    struct device *device = trial->device;
    size_t width = element_bytes[output->element];
    union piece piece;
    for (size_t done = 0; done < count; done++) {
        size_t index = first + done, left = count - done;
        if (done % PIECE_ELEMENTS == 0)
            device_download(device, &piece, output->address + index * width,
                            (left < PIECE_ELEMENTS ? left : PIECE_ELEMENTS) * width);
        if (device->error || trial->result.mismatch)
            return;
        double found = element_at(&piece, output->element, done % PIECE_ELEMENTS);
        double wanted = expected(problem, index);
        trial->result.checked++;
        // Written so that NaN fails.
        if (!(fabs(found - wanted) <= output->absolute + output->relative * fabs(wanted)))
            trial->result.mismatch = text_format(device->arena, "%s[%zu] is %.9g instead of %.9g",
                                                 output->name, index, found, wanted);
    }
}

void trial_check(struct trial *trial, const struct output *output, size_t most, reference *expected,
                 const void *problem)
{
    enum { RUNS = 1024 };
    if (output->count <= most) {
        trial_check_range(trial, output, 0, output->count, expected, problem);
        return;
    }
    // Even spacing would meet the same place in every tile, so each run moves within its share.
    struct random random = {output->count};
    size_t length = (most + RUNS - 1) / RUNS, share = output->count / RUNS;
    size_t slack = share > length ? share - length : 0;
    for (size_t run = 0; run < RUNS; run++) {
        size_t first = run * share + (run ? random_below(&random, (uint32_t)slack) : 0);
        if (run == RUNS - 1)
            first = output->count - length;
        trial_check_range(trial, output, first, length, expected, problem);
    }
}
