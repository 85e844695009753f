// What a modelled process asks of CUDA, and whether a driver and its cards can give it.
#pragma once

#include "facts/driver.h"
#include "formats/fatbin.h"
#include "loader/process.h"

struct cuda_user {
    const struct loaded *object;
    int runtime_major; // of the runtime that it is or holds; 0 if none, or too old to matter
    bool has_kernels;
    bool is_vendors;
    bool opens_driver;
};

struct cuda_use {
    VEC(struct cuda_user) users;
    const struct loaded *driver; // libcuda.so.1, as it would be opened; NULL if there is none
    bool is_stub;
    enum weight stake; // how much it matters if CUDA does not work
};

// Reports what needs no driver: parts that are opened by name, mixed versions, the 32-bit API, and
// a driver that is missing or a stub. `focus` is the plug-in being judged, or NULL.
struct cuda_use cuda_examine(struct process *process, const struct loaded *focus);

// Whether the library is one of the toolkit's stubs, which are only for linking.
bool cuda_is_stub(struct arena *arena, const struct files *files, const struct image *image,
                  const char *path);

// Adds a fault of the driver's library, with the real drivers that it hides.
struct fault *cuda_blame_driver(struct process *process, const struct cuda_use *use,
                                enum fault_kind kind, const char *detail);

// Reports what the driver's own answers show.
void cuda_judge_driver(struct process *process, const struct cuda_use *use,
                       const struct driver_facts *driver);

// The object's GPU code. With a `capability`, stops at the first machine code that runs on it.
gpu_codes cuda_read_kernels(struct process *process, const struct loaded *object, int capability);
strings cuda_name_kernels(struct arena *arena, gpu_codes codes);
