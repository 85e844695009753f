#include "parboil/trial.h"

#define WORKLOAD(stem, name) DECLARE_KERNELS(stem);
#include "parboil/workloads.def"
#undef WORKLOAD

static const struct workload {
    const char *name;
    const unsigned char *kernels;
    void (*run)(struct trial *);
} workloads[] = {
#define WORKLOAD(stem, name) {name, stem##_kernels, stem##_run},
#include "parboil/workloads.def"
#undef WORKLOAD
};

size_t suite_count(void)
{
    return COUNT_OF(workloads);
}

const char *suite_name(size_t workload)
{
    return workloads[workload].name;
}

struct suite_result suite_run(struct device *device, size_t workload, enum suite_size size,
                              double spare_host_bytes)
{
    // The hungriest are lbm, with 159 MiB at Parboil's size, and spmv, with 626 at the large one.
    static const int host_mebibytes[] = {
        [SUITE_PARBOIL_SIZE] = 256, [SUITE_LARGE_SIZE] = 768, [SUITE_TEST_SIZE] = 32};
    if (spare_host_bytes < host_mebibytes[size] * 0x1p20)
        return (struct suite_result){
            "",
            text_format(device->arena, "less than %d MiB of the host's memory is free for this job",
                        host_mebibytes[size])};
    struct trial trial = {arena_create(), device, .size = size, .result.size = ""};
    trial.module = device_module(device, workloads[workload].kernels);
    if (!device->error)
        workloads[workload].run(&trial);
    if (device->error == DRIVER_OUT_OF_MEMORY)
        trial.result.skipped = "too little of the card's memory is free";
    else if (device->error)
        trial.result.skipped = text_format(device->arena, "%s failed with %s", device->failed_step,
                                           driver_error_name(device->error));
    device_release(device);
    arena_destroy(trial.arena);
    return trial.result;
}
