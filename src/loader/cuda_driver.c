#include "base/path.h"
#include "loader/cuda.h"

struct hearing {
    struct process *process;
    struct arena *arena;
    const struct cuda_use *use;
    const struct driver_facts *driver;
};

static const char *spell_version(struct arena *arena, int64_t version)
{
    return text_format(arena, "%d.%d", (int)(version / 1000), (int)(version % 1000 / 10));
}

static struct fault *blame_driver(const struct hearing *hearing, enum fault_kind kind,
                                  const char *detail)
{
    return cuda_blame_driver(hearing->process, hearing->use, kind, detail);
}

// The user with the newest runtime, if that is too new for the driver's library; else NULL.
static const struct cuda_user *find_too_new(const struct hearing *hearing)
{
    const struct cuda_user *newest = hearing->use->users.items;
    vec_each (user, hearing->use->users)
        if (user->runtime_major > newest->runtime_major)
            newest = user;
    int64_t version = hearing->driver->version;
    return version && newest->runtime_major > version / 1000 ? newest : NULL;
}

static void report_no_device(const struct hearing *hearing, const char *detail)
{
    const char *visible = hearing->driver->visible_devices;
    // Hiding the cards is how a Python job is kept on the CPU.
    struct fault *fault =
        vec_add(hearing->arena, &hearing->process->faults, FAULT_NO_DEVICE,
                .needed_by = hearing->use->users.items[0].object->path,
                .weight = hearing->use->stake == WEIGHT_FATAL ? WEIGHT_FATAL : WEIGHT_REMARK);
    vec_push(hearing->arena, &fault->remarks, detail);
    strings_addf(hearing->arena, &fault->remarks, "CUDA_VISIBLE_DEVICES is %s",
                 !visible   ? "not set"
                 : *visible ? visible
                            : "set, and empty");
}

static void report_init_failure(const struct hearing *hearing)
{
    struct arena *arena = hearing->arena;
    const struct driver_facts *driver = hearing->driver;
    const char *detail = text_format(arena, "cuInit fails with error %d%s%s",
                                     (int)driver->init_result, driver->init_error_name ? ", " : "",
                                     driver->init_error_name ? driver->init_error_name : "");
    if (driver->init_result == CUDA_NO_DEVICE) {
        report_no_device(hearing, detail);
        return;
    }
    bool is_mismatch =
        driver->init_result == CUDA_DRIVER_MISMATCH || driver->init_result == CUDA_COMPAT_REFUSED;
    struct fault *fault =
        blame_driver(hearing,
                     is_mismatch                                ? FAULT_DRIVER_MISMATCH
                     : driver->init_result == CUDA_STUB_LIBRARY ? FAULT_DRIVER_STUB
                                                                : FAULT_DRIVER_FAILED,
                     detail);
    if (is_mismatch && driver->library_version)
        strings_addf(arena, &fault->remarks, "that library is from driver %s",
                     driver->library_version);
    if (is_mismatch && driver->module_version)
        strings_addf(arena, &fault->remarks, "the kernel module is from driver %s",
                     driver->module_version);
    const struct cuda_user *newest = is_mismatch ? find_too_new(hearing) : NULL;
    if (newest)
        strings_addf(
            arena, &fault->remarks,
            "that library is also too old for CUDA %d, so the program itself sees error 35",
            newest->runtime_major);
    if (is_mismatch && text_ends(hearing->use->driver->origin, "compat"))
        vec_push(arena, &fault->remarks,
                 "a compat folder helps only where it is newer than the kernel module, and only on "
                 "data-centre cards");
}

static const char *describe_driver(const struct hearing *hearing)
{
    const struct driver_facts *driver = hearing->driver;
    return text_format(hearing->arena, "driver %s%ssupports CUDA up to %s",
                       driver->library_version ? driver->library_version : "",
                       driver->library_version ? " " : "",
                       spell_version(hearing->arena, driver->version));
}

static bool report_old_for_runtime(const struct hearing *hearing)
{
    static const int oldest_drivers[] = {[11] = 450, [12] = 525, [13] = 580};
    const struct cuda_user *newest = find_too_new(hearing);
    if (!newest)
        return false;
    int major = newest->runtime_major;
    struct fault *fault = blame_driver(hearing, FAULT_DRIVER_TOO_OLD, describe_driver(hearing));
    strings_addf(hearing->arena, &fault->versions, "%d", major);
    strings_addf(hearing->arena, &fault->remarks,
                 "%s is built on CUDA %d, so its first call fails with error 35",
                 newest->object->path, major);
    if ((size_t)major < COUNT_OF(oldest_drivers) && oldest_drivers[major])
        strings_addf(hearing->arena, &fault->remarks, "CUDA %d needs driver %d or later", major,
                     oldest_drivers[major]);
    return true;
}

// The best that the file has for the card: machine code, or else the code with the oldest PTX.
static const struct gpu_code *best_code(gpu_codes codes, int capability)
{
    const struct gpu_code *best = NULL;
    vec_each (code, codes)
        if (gpu_code_runs_on(*code, capability) &&
            (!best || (best->kind != GPU_MACHINE_CODE && code->cuda_version < best->cuda_version)))
            best = code;
    return best;
}

static int capability_of(const struct driver_card *card)
{
    return (int)(card->major * 10 + card->minor);
}

// Packages ship extra libraries for particular cards, and pick among them as they run.
static bool has_working_neighbour(const struct hearing *hearing, const struct loaded *object,
                                  int capability)
{
    vec_each (user, hearing->use->users)
        if (user->has_kernels && !user->is_vendors && user->object != object &&
            text_equal(user->object->origin, object->origin) &&
            best_code(cuda_read_kernels(hearing->process, user->object, capability), capability))
            return true;
    return false;
}

static enum weight weigh_unusable(const struct hearing *hearing, const struct cuda_user *user,
                                  int capability)
{
    if (user->is_vendors)
        return WEIGHT_RISK;
    bool is_extra = hearing->use->stake != WEIGHT_FATAL &&
                    has_working_neighbour(hearing, user->object, capability);
    return is_extra ? WEIGHT_REMARK : hearing->use->stake;
}

static void check_kernels(const struct hearing *hearing, const struct cuda_user *user,
                          const struct driver_card *card)
{
    // NVIDIA's other libraries serve only some cards by design, and PyTorch links them all.
    static const char everyday[] = "libcublas* libcudnn.so* libcudnn_ops* libcufft.so* libcurand* "
                                   "libcusolver.so* libcusparse.so* libnccl.so*";
    struct arena *arena = hearing->arena;
    const struct loaded *object = user->object;
    if (user->is_vendors && !text_matches(path_name(object->path), everyday))
        return;
    int capability = capability_of(card);
    gpu_codes codes = cuda_read_kernels(hearing->process, object, capability);
    const struct gpu_code *best = best_code(codes, capability);
    if (!codes.count || (best && best->kind != GPU_PTX))
        return;
    bool is_too_new =
        best && hearing->driver->version && best->cuda_version > hearing->driver->version;
    enum weight weight =
        best && !is_too_new ? WEIGHT_REMARK : weigh_unusable(hearing, user, capability);
    struct fault *fault =
        vec_add(arena, &hearing->process->faults,
                !best        ? FAULT_NO_KERNEL_IMAGE
                : is_too_new ? FAULT_DRIVER_TOO_OLD
                             : FAULT_PTX_ONLY,
                .needed_by = object->path, .path = object->path, .weight = weight);
    strings_addf(arena, &fault->versions, "sm_%d", capability);
    strings_addf(arena, &fault->remarks, "%s has code for %s", object->path,
                 strings_phrase(arena, cuda_name_kernels(arena, codes), 12));
    strings_addf(arena, &fault->remarks, "%s is sm_%d", card->name ? card->name : "the card",
                 capability);
    if (!best)
        vec_push(arena, &fault->remarks, "each launch fails with error 209");
    if (is_too_new)
        strings_addf(arena, &fault->remarks,
                     "its PTX is from CUDA %s, and the %s, so each launch fails with error 222",
                     spell_version(arena, best->cuda_version), describe_driver(hearing));
}

static void check_cards(const struct hearing *hearing)
{
    const struct driver_facts *driver = hearing->driver;
    vec_each (card, driver->cards) {
        bool is_new = true;
        for (const struct driver_card *earlier = driver->cards.items; earlier < card; earlier++)
            is_new &= capability_of(earlier) != capability_of(card);
        size_t first = hearing->process->faults.count;
        vec_each (user, hearing->use->users)
            if (is_new && user->has_kernels)
                check_kernels(hearing, user, card);
        // Most programs use only the first card, and a display card may sit beside it.
        for (size_t i = first; card != driver->cards.items && i < hearing->process->faults.count;
             i++)
            if (hearing->process->faults.items[i].weight == WEIGHT_FATAL)
                hearing->process->faults.items[i].weight = WEIGHT_RISK;
    }
}

void cuda_judge_driver(struct process *process, const struct cuda_use *use,
                       const struct driver_facts *driver)
{
    const struct hearing hearing = {process, process->arena, use, driver};
    struct arena *arena = process->arena;
    if (driver->end == PROBE_CRASHED || driver->end == PROBE_HUNG)
        blame_driver(&hearing, FAULT_DRIVER_FAILED,
                     text_format(arena, "it %s while %s",
                                 driver->end == PROBE_HUNG ? "hung" : "crashed",
                                 driver->step ? driver->step : "starting"));
    else if (!driver->has_init_result || driver->end != PROBE_FINISHED)
        vec_add(arena, &process->gaps, "GPUs",
                driver->open_error   ? driver->open_error
                : driver->end_detail ? driver->end_detail
                                     : "the driver gave no answer",
                true);
    else if (driver->init_result)
        report_init_failure(&hearing);
    else if (!driver->cards.count)
        report_no_device(&hearing, "the driver lists no card");
    else if (!report_old_for_runtime(&hearing))
        check_cards(&hearing);
}
