#include "device.h"

#include "base/gpu_median.h"

enum { KERNEL_DYNAMIC_SHARED_BYTES = 8 };

// One of the three is set.
struct holding {
    driver_handle module;
    device_address memory;
    void *pinned;
};

struct device *device_open(struct arena *arena, int ordinal)
{
    struct device *device = ARENA_NEW(arena, struct device, .arena = arena);
    DEVICE_CALL(device, device_get, &device->card, ordinal);
    device->major = driver_attribute(device->card, ATTRIBUTE_MAJOR);
    device->minor = driver_attribute(device->card, ATTRIBUTE_MINOR);
    device->multiprocessors = driver_attribute(device->card, ATTRIBUTE_MULTIPROCESSORS);
    device->l2_bytes = (size_t)driver_attribute(device->card, ATTRIBUTE_L2_BYTES);
    device->most_shared_bytes = (size_t)driver_attribute(device->card, ATTRIBUTE_MOST_SHARED_BYTES);
    DEVICE_CALL(device, context_retain, &device->context, device->card);
    DEVICE_CALL(device, context_select, device->context);
    DEVICE_CALL(device, event_create, &device->started, 0);
    DEVICE_CALL(device, event_create, &device->stopped, 0);
    return device;
}

void device_close(struct device *device)
{
    if (!device->context)
        return;
    driver.context_select(device->context);
    device_release(device);
    if (device->started)
        driver.event_destroy(device->started);
    if (device->stopped)
        driver.event_destroy(device->stopped);
    driver.context_release(device->card);
    device->context = NULL;
}

bool device_note(struct device *device, const char *step, int result)
{
    if (result && !device->error) {
        device->error = result;
        device->failed_step = step;
    }
    return !device->error;
}

size_t device_room(struct device *device)
{
    size_t free_bytes = 0, total = 0;
    if (!DEVICE_CALL(device, memory_info, &free_bytes, &total))
        return 0;
    size_t spared = total / 8;
    return free_bytes > spared ? free_bytes - spared : 0;
}

driver_handle device_module(struct device *device, const unsigned char *kernels)
{
    driver_handle module = NULL;
    if (!DEVICE_CALL(device, module_load, &module, kernels))
        return NULL;
    return vec_add(device->arena, &device->holdings, .module = module)->module;
}

device_address device_allocate(struct device *device, size_t bytes)
{
    device_address memory = 0;
    if (bytes > device_room(device))
        device_note(device, "allocate", DRIVER_OUT_OF_MEMORY);
    if (!DEVICE_CALL(device, allocate, &memory, bytes))
        return 0;
    return vec_add(device->arena, &device->holdings, .memory = memory)->memory;
}

void *device_allocate_pinned(struct device *device, size_t bytes)
{
    void *pinned = NULL;
    if (!DEVICE_CALL(device, allocate_pinned, &pinned, bytes, 0))
        return NULL;
    return vec_add(device->arena, &device->holdings, .pinned = pinned)->pinned;
}

void device_release(struct device *device)
{
    if (device->error == DRIVER_OUT_OF_MEMORY && device->stopped)
        device->error = 0;
    device_wait(device);
    vec_each (held, device->holdings) {
        if (held->module)
            driver.module_unload(held->module);
        else if (held->pinned)
            driver.release_pinned(held->pinned);
        else
            driver.release(held->memory);
    }
    device->holdings.count = 0;
}

void device_upload(struct device *device, device_address to, const void *from, size_t bytes)
{
    DEVICE_CALL(device, upload, to, from, bytes);
}

void device_download(struct device *device, void *to, device_address from, size_t bytes)
{
    DEVICE_CALL(device, download, to, from, bytes);
}

device_address device_copy_of(struct device *device, const void *from, size_t bytes)
{
    device_address copy = device_allocate(device, bytes);
    device_upload(device, copy, from, bytes);
    return copy;
}

void device_fill(struct device *device, device_address to, unsigned char byte, size_t bytes)
{
    DEVICE_CALL(device, fill, to, byte, bytes, NULL);
}

driver_handle device_kernel(struct device *device, driver_handle module, const char *name,
                            size_t shared_bytes)
{
    driver_handle kernel = NULL;
    DEVICE_CALL(device, module_kernel, &kernel, module, name);
    if (shared_bytes)
        DEVICE_CALL(device, kernel_set, kernel, KERNEL_DYNAMIC_SHARED_BYTES, (int)shared_bytes);
    return kernel;
}

unsigned device_resident_blocks(struct device *device, driver_handle kernel, unsigned threads,
                                size_t shared_bytes)
{
    int blocks = 0;
    DEVICE_CALL(device, kernel_occupancy, &blocks, kernel, (int)threads, shared_bytes);
    return (unsigned)(blocks * device->multiprocessors);
}

void device_launch(struct device *device, driver_handle kernel, struct shape shape,
                   void **arguments)
{
    unsigned *grid = shape.grid, *block = shape.block;
    for (int i = 0; i < 3; i++) {
        grid[i] += !grid[i];
        block[i] += !block[i];
    }
    if (shape.is_cooperative)
        DEVICE_CALL(device, launch_cooperative, kernel, grid[0], grid[1], grid[2], block[0],
                    block[1], block[2], shape.shared_bytes, NULL, arguments);
    else
        DEVICE_CALL(device, launch, kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                    shape.shared_bytes, NULL, arguments, NULL);
}

void device_wait(struct device *device)
{
    DEVICE_CALL(device, context_wait);
}

void device_start_timer(struct device *device)
{
    DEVICE_CALL(device, event_record, device->started, NULL);
}

double device_stop_timer(struct device *device)
{
    float milliseconds = 0;
    DEVICE_CALL(device, event_record, device->stopped, NULL);
    DEVICE_CALL(device, event_wait, device->stopped);
    DEVICE_CALL(device, event_elapsed, &milliseconds, device->started, device->stopped);
    return milliseconds / 1e3;
}

double device_time(struct device *device, int repeats, void (*work)(struct device *, void *),
                   void *context)
{
    double *seconds = arena_alloc(device->arena, (size_t)repeats * sizeof *seconds);
    work(device, context);
    for (int i = 0; i < repeats; i++) {
        device_start_timer(device);
        work(device, context);
        seconds[i] = device_stop_timer(device);
    }
    return median(seconds, (size_t)repeats);
}
