#include "parboil/histo.h"

#include "parboil/random.h"
#include "parboil/trial.h"

static size_t pixel_count(const struct histo *image)
{
    return (size_t)image->width * image->height;
}

// A bell about the middle bin, whose top saturates, and one pixel in 512 anywhere.
struct histo histo_generate(struct arena *arena, int size)
{
    static const struct histo sizes[] = {{996, 1040}, {8192, 8192}, {996, 1001}};
    enum { TERMS = 4, TERM_RANGE = 2048, STRAY_ONE_IN = 512 };
    struct histo image = sizes[size];
    struct random random = {4};
    uint32_t *pixels = arena_alloc(arena, pixel_count(&image) * sizeof *pixels);
    for (size_t i = 0; i < pixel_count(&image); i++) {
        pixels[i] = (HISTO_BINS - TERMS * TERM_RANGE) / 2;
        for (int term = 0; term < TERMS; term++)
            pixels[i] += random_below(&random, TERM_RANGE);
        if (!random_below(&random, STRAY_ONE_IN))
            pixels[i] = random_below(&random, HISTO_BINS);
    }
    image.pixels = pixels;
    return image;
}

const uint32_t *histo_reference(struct arena *arena, const struct histo *image)
{
    uint32_t *counts = arena_alloc(arena, HISTO_BINS * sizeof *counts);
    for (size_t i = 0; i < pixel_count(image); i++)
        counts[image->pixels[i]] += counts[image->pixels[i]] < HISTO_FULL;
    return counts;
}

struct pass {
    driver_handle count, pack;
    unsigned blocks, quads;
    device_address pixels, wide_counts;
    struct output counts;
};

static void count(struct device *device, void *context)
{
    struct pass *pass = context;
    device_launch(device, pass->count, (struct shape){{pass->blocks}, {HISTO_THREADS}},
                  ARGUMENTS(&pass->wide_counts, &pass->pixels, &pass->quads));
    device_launch(device, pass->pack,
                  (struct shape){{HISTO_BINS / 4 / HISTO_PACK_THREADS}, {HISTO_PACK_THREADS}},
                  ARGUMENTS(&pass->counts.address, &pass->wide_counts));
}

void histo_run(struct trial *trial)
{
    struct device *device = trial->device;
    struct histo image = histo_generate(trial->arena, trial->size);
    size_t pixels = pixel_count(&image);
    trial_describe(trial, "%d x %d pixels into %d bins", image.width, image.height, HISTO_BINS);
    trial->result.bytes = (double)(pixels * sizeof(uint32_t) + HISTO_BINS);

    struct pass pass = {trial_kernel(trial, "histo_count"), trial_kernel(trial, "histo_pack"),
                        device->multiprocessors, pixels / 4};
    pass.pixels = device_copy_of(device, image.pixels, pixels * sizeof(uint32_t));
    pass.wide_counts = device_allocate(device, HISTO_BINS * sizeof(uint32_t));
    device_fill(device, pass.wide_counts, 0, HISTO_BINS * sizeof(uint32_t));
    pass.counts = trial_output(trial, (struct output){"bin", ELEMENT_U8, HISTO_BINS});
    trial_time(trial, count, &pass);
    trial_check(trial, &pass.counts, HISTO_BINS, listed_u32, histo_reference(trial->arena, &image));
}
