#include "inspect/cuda.h"

#include "base/environment.h"
#include "inspect/driver.h"
#include "loader/cuda.h"

static const struct driver_facts *ask(const struct process *process, const struct loaded *driver,
                                      struct driver_answers *answers)
{
    const strings environment = process->request.environment;
    const char *path = files_absolute(process->arena, process->request.files, driver->path);
    const char *visible = environment_get(environment, "CUDA_VISIBLE_DEVICES");
    void **slot = map_slot(answers->arena, &answers->by_question,
                           text_format(process->arena, "%s\n%s", path, visible ? visible : "\n"));
    // A preloaded library is the job's code, and none of that may run.
    if (!*slot)
        *slot = driver_ask(answers->arena,
                           environment_with(process->arena, environment, "LD_PRELOAD", NULL),
                           text_copy(answers->arena, path), answers->deadline);
    return *slot;
}

void cuda_inspect(struct process *process, const struct loaded *focus,
                  struct driver_answers *answers)
{
    if (!process_is_running(process))
        return;
    struct cuda_use use = cuda_examine(process, focus);
    if (!use.users.count || use.is_stub)
        return;
    if (use.driver && answers)
        cuda_judge_driver(process, &use, ask(process, use.driver, answers));
    else if (use.driver || process->request.must_run_here)
        vec_add(process->arena, &process->gaps, "GPUs",
                use.driver ? "only `check`, on the live machine, asks the driver"
                           : "no NVIDIA driver",
                true);
}

void cuda_list_kernels(struct process *process, const struct loaded *object, struct loading *facts)
{
    gpu_codes codes = object->image ? cuda_read_kernels(process, object, 0) : (gpu_codes){0};
    if (codes.count)
        vec_add(process->arena, &facts->kernels, facts->target,
                cuda_name_kernels(process->arena, codes));
}
