// Work on one card: modules, memory, launches and timing, all on the default stream.
//
// The first failure sticks in `error`, and every later call then does nothing and yields zero. So
// a measurement is written straight through, and looks at `error` once, before it trusts a result.
#pragma once

#include "base/vec.h"
#include "driver.h"

// agents/gpu/embed-kernels turns NAME.cu into `const unsigned char NAME_kernels[]`.
#define DECLARE_KERNELS(name) extern const unsigned char name##_kernels[]

struct device {
    struct arena *arena;
    int card; // the driver's handle
    int major, minor, multiprocessors;
    size_t l2_bytes, most_shared_bytes; // the second, for one block
    int error;                          // the driver's code
    const char *failed_step;
    driver_handle context, started, stopped;
    VEC(struct holding) holdings;
};

// Leaves the card's context current, even where it returns with `error` set.
struct device *device_open(struct arena *arena, int ordinal);
void device_close(struct device *device);

// Notes the result of a call to the driver, and returns whether all is still well.
bool device_note(struct device *device, const char *step, int result);
#define DEVICE_CALL(device, name, ...)                                                             \
    ({ !(device)->error &&device_note(device, #name, driver.name(__VA_ARGS__)); })

// How much may be allocated now, leaving room for the card's other users.
size_t device_room(struct device *device);

// These three are held until device_release(). An allocation beyond device_room() fails with
// DRIVER_OUT_OF_MEMORY.
driver_handle device_module(struct device *device, const unsigned char *kernels);
device_address device_allocate(struct device *device, size_t bytes);
void *device_allocate_pinned(struct device *device, size_t bytes);
// Frees all that is held, and forgets a DRIVER_OUT_OF_MEMORY, which does the context no harm.
void device_release(struct device *device);

void device_upload(struct device *device, device_address to, const void *from, size_t bytes);
void device_download(struct device *device, void *to, device_address from, size_t bytes);
// Allocates and uploads.
device_address device_copy_of(struct device *device, const void *from, size_t bytes);
// Queued like a launch.
void device_fill(struct device *device, device_address to, unsigned char byte, size_t bytes);

// An `extern "C"` kernel. `shared_bytes` is the most dynamic shared memory that it will be given.
driver_handle device_kernel(struct device *device, driver_handle module, const char *name,
                            size_t shared_bytes);
// How many blocks of a kernel the whole card runs at once.
unsigned device_resident_blocks(struct device *device, driver_handle kernel, unsigned threads,
                                size_t shared_bytes);

// A dimension that is left out counts as 1.
struct shape {
    unsigned grid[3], block[3];
    unsigned shared_bytes;
    bool is_cooperative; // all blocks run at once, so they may wait for each other
};

void device_launch(struct device *device, driver_handle kernel, struct shape shape,
                   void **arguments);
// The address of each argument: device_launch(device, kernel, shape, ARGUMENTS(&to, &count)).
#define ARGUMENTS(...) ((void *[]){__VA_ARGS__})
void device_wait(struct device *device);

// The card's own time, in seconds, for what is queued between the two. The second waits for it.
void device_start_timer(struct device *device);
double device_stop_timer(struct device *device);

// The median time of `repeats` calls of work(device, context), after one that is not counted.
double device_time(struct device *device, int repeats, void (*work)(struct device *, void *),
                   void *context);
