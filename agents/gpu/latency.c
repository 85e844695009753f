#include "latency.h"

#include "base/gpu_median.h"
#include "system/host.h"

enum { FEWEST_BATCHES = 3, MOST_BATCHES = 1000, QUEUED_LAUNCHES = 200 };
static const double timing_seconds = 0.03;

struct gpu_measurement latency_measure(struct rig *rig, enum gpu_metric metric)
{
    struct device *device = rig->device;
    driver_handle kernel = device_kernel(device, rig->module, "count_launch", 0);
    size_t launches = metric == METRIC_LAUNCH ? QUEUED_LAUNCHES : 1, batches = 0;
    double seconds[MOST_BATCHES];
    for (double end = host_clock() + timing_seconds;
         batches < MOST_BATCHES && (batches < FEWEST_BATCHES || host_clock() < end); batches++) {
        double start = host_clock();
        for (size_t i = 0; i < launches; i++)
            device_launch(device, kernel, (struct shape){{1}}, ARGUMENTS(&rig->tally));
        device_wait(device);
        seconds[batches] = (host_clock() - start) / (double)launches;
    }
    struct gpu_measurement result = {metric, .seconds = median(seconds, batches)};
    uint64_t counted = rig_take_tally(rig);
    if (counted != batches * launches && !device->error)
        result.wrong = text_format(rig->arena, "%zu kernels were launched, and %llu ran",
                                   batches * launches, (unsigned long long)counted);
    return result;
}
