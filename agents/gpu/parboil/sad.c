#include "parboil/sad.h"

#include "parboil/random.h"
#include "parboil/trial.h"

#include <stdlib.h>

enum { MACROBLOCK_PIXELS = SAD_MACROBLOCK * SAD_MACROBLOCK };

static size_t pixel_count(const struct sad *video)
{
    return (size_t)video->width * video->height;
}

struct sad sad_generate(struct arena *arena, int size)
{
    static const struct sad sizes[] = {{1920, 1072}, {3840, 2160}, {64, 48}};
    struct sad video = sizes[size];
    struct random random = {10};
    uint8_t *pixels = arena_alloc(arena, 2 * pixel_count(&video));
    for (size_t i = 0; i < 2 * pixel_count(&video); i++)
        pixels[i] = random_below(&random, 256);
    video.frame = pixels;
    video.previous = pixels + pixel_count(&video);
    return video;
}

static int clamp(int at, int length)
{
    return at < 0 ? 0 : at >= length ? length - 1 : at;
}

double sad_reference(const void *problem, size_t sum)
{
    static const int shapes[SAD_SHAPE_COUNT][2] = {SAD_SHAPES};
    const struct sad *video = problem;
    int displacement = (int)(sum % SAD_PADDED), block = (int)(sum / SAD_PADDED), width, height;
    if (displacement >= SAD_DISPLACEMENTS)
        return 0;
    for (int shape = 0;; shape++) {
        width = shapes[shape][0], height = shapes[shape][1];
        int in_frame = video->width / width * (video->height / height);
        if (block < in_frame || shape == SAD_SHAPE_COUNT - 1)
            break;
        block -= in_frame;
    }
    int per_macroblock = MACROBLOCK_PIXELS / (width * height), across = SAD_MACROBLOCK / width;
    int macroblock = block / per_macroblock, part = block % per_macroblock;
    int per_row = video->width / SAD_MACROBLOCK;
    int left = macroblock % per_row * SAD_MACROBLOCK + part % across * width;
    int top = macroblock / per_row * SAD_MACROBLOCK + part / across * height;

    int total = 0;
    for (int y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++) {
            int from_x = clamp(x + displacement % SAD_SPAN - SAD_RANGE, video->width);
            int from_y = clamp(y + displacement / SAD_SPAN - SAD_RANGE, video->height);
            total += abs(video->frame[y * video->width + x] -
                         video->previous[from_y * video->width + from_x]);
        }
    return total;
}

struct pass {
    driver_handle compare;
    struct shape shape;
    device_address frame, previous;
    struct output sums;
};

static void compare(struct device *device, void *context)
{
    struct pass *pass = context;
    device_launch(device, pass->compare, pass->shape,
                  ARGUMENTS(&pass->sums.address, &pass->frame, &pass->previous));
}

void sad_run(struct trial *trial)
{
    struct sad video = sad_generate(trial->arena, trial->size);
    size_t pixels = pixel_count(&video);
    size_t sums = pixels / MACROBLOCK_PIXELS * SAD_BLOCKS * SAD_PADDED;
    trial_describe(trial, "%d x %d pixels", video.width, video.height);
    trial->result.bytes = (double)(2 * pixels + sums * sizeof(uint16_t));

    struct pass pass = {
        trial_kernel(trial, "sad_compare"),
        {{video.width / SAD_MACROBLOCK, video.height / SAD_MACROBLOCK}, {SAD_THREADS}}};
    pass.frame = device_copy_of(trial->device, video.frame, pixels);
    pass.previous = device_copy_of(trial->device, video.previous, pixels);
    pass.sums = trial_output(trial, (struct output){"sum", ELEMENT_U16, sums});
    trial_time(trial, compare, &pass);
    trial_check(trial, &pass.sums, 1 << 21, sad_reference, &video);
}
