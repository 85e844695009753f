#include "inspect/driver.h"

#include "inspect/gpu_probe.h"

struct driver_facts *driver_ask(struct arena *arena, strings environment, const char *libcuda_path,
                                double deadline)
{
    const struct gpu_plan plan = {.library = libcuda_path};
    return gpu_probe_run(arena, &plan, environment, deadline, NULL)->driver;
}
