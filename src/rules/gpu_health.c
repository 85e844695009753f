// What is wrong with a card whatever its speed: results, failures, memory errors and settings.
#include "rules/gpu_table.h"

#define TAKE_OUT "take the card out of service, and look for Xid messages in the kernel log"

static void judge_results(struct docket *docket, const struct examinee *examinee)
{
    vec_each (row, examinee->table.results)
        if (row->verdict == GPU_WRONG)
            charge_evidence(docket_charge(docket, examinee,
                                          (struct complaint){CODE_GPU_WRONG_RESULT, SEVERITY_ERROR,
                                                             "wrong results came from", TAKE_OUT}),
                            "%s (%s): %s", row->name, row->detail ? row->detail : "an empty kernel",
                            gpu_source_of(examinee, row)->wrong);
}

// NULL if the error is the card's fault.
static const char *excuse_failure(const struct gpu_card *card)
{
    switch (card->error) {
    case CUDA_OUT_OF_MEMORY:
        return "too little of its memory is free for a context";
    case CUDA_INVALID_IMAGE:
    case CUDA_NO_KERNEL_IMAGE:
    case CUDA_NO_JIT_COMPILER:
    case CUDA_PTX_TOO_NEW:
    case CUDA_JIT_DISABLED:
        return "jobdoctor's kernels do not suit this card or driver: build it with a CUDA toolkit "
               "that does";
    default:
        return card->compute_mode == COMPUTE_EXCLUSIVE && card->error == CUDA_DEVICE_UNAVAILABLE
                   ? "it is in exclusive compute mode, and in use"
                   : NULL;
    }
}

static void judge_failure(struct docket *docket, const struct examinee *examinee)
{
    const struct gpu_card *card = examinee->card;
    const char *excuse = excuse_failure(card);
    docket_omit(docket, examinee,
                examinee->sources.count ? "the remaining tests of" : "the speed of",
                excuse ? excuse : "the driver failed");
    docket_leave_open(docket, examinee->sighting);
    if (excuse)
        return;
    struct complaint complaint = {CODE_GPU_FAILED, SEVERITY_ERROR, "the driver gave an error on",
                                  TAKE_OUT};
    if (card->compute_mode == COMPUTE_PROHIBITED) {
        complaint.headline = "the compute mode prohibits any use of";
        complaint.fix = "ask the administrators whether that is meant";
    }
    charge_evidence(docket_charge(docket, examinee, complaint), "%s: error %lld, %s",
                    card->failed_step ? card->failed_step : "a test", (long long)card->error,
                    card->error_name ? card->error_name : "unnamed");
}

static void judge_memory(struct docket *docket, const struct examinee *examinee)
{
    const struct gpu_card *card = examinee->card;
    const struct gpu_health *health = card->health;
    bool is_grave = health->uncorrected_errors || health->has_failed_repair;
    if (is_grave || health->has_pending_repair) {
        struct charge charge = docket_charge(
            docket, examinee,
            (struct complaint){CODE_GPU_MEMORY_ERRORS, is_grave ? SEVERITY_ERROR : SEVERITY_WARNING,
                               "there are faults in the memory of",
                               "have the card reset, and replaced if they remain or return"});
        if (health->uncorrected_errors)
            charge_evidence(charge, "%lld uncorrectable ECC error%s since the driver was loaded",
                            (long long)health->uncorrected_errors,
                            text_plural((size_t)health->uncorrected_errors));
        if (health->has_failed_repair)
            charge_evidence(charge, "a bad row could not be remapped");
        if (health->has_pending_repair)
            charge_evidence(charge, "bad memory stays in use until the next reset");
    }
    if (!health->counts_errors)
        docket_omit(docket, examinee, "the ECC errors of", "the card does not count them");

    // NVML also counts what the driver and ECC keep for themselves.
    double share =
        health->memory_bytes ? (double)card->memory_bytes / (double)health->memory_bytes : 0;
    if (!share || health->is_partitioned)
        docket_omit(docket, examinee, "the memory size of",
                    "there is no second total to compare with");
    else if (share < 0.85 || share > 1.02)
        charge_evidence(
            docket_charge(docket, examinee,
                          (struct complaint){CODE_GPU_MEMORY_MISMATCH, SEVERITY_WARNING,
                                             "CUDA and NVML disagree on the memory of",
                                             "look for a library in LD_PRELOAD, or an MPS or "
                                             "container setting, that limits it"}),
            "CUDA gives %lld MiB, and NVML %lld MiB", (long long)card->memory_bytes >> 20,
            (long long)health->memory_bytes >> 20);
}

static struct charge remark(struct docket *docket, const struct examinee *examinee, enum code code,
                            const char *headline)
{
    return docket_charge(docket, examinee, (struct complaint){code, SEVERITY_NOTE, headline});
}

// These are choices that someone made. The short tests may not feel them, but a job can.
static void judge_settings(struct docket *docket, const struct examinee *examinee)
{
    const struct gpu_health *health = examinee->card->health;
    double init_seconds = examinee->sighting->gpu->driver->init_seconds;
    if (gpu_has_lowered_limit(health) && !examinee->is_explained)
        charge_evidence(remark(docket, examinee, CODE_GPU_LIMITED, "the power limit is lowered on"),
                        "it is %lld W, and the card's default is %lld W",
                        (long long)health->limit_watts, (long long)health->default_limit_watts);
    if (health->link_generation && health->link_generation < health->own_link_generation)
        charge_evidence(remark(docket, examinee, CODE_GPU_LINK_SLOW,
                               "the slot is of an older PCIe generation than"),
                        "the card can do PCIe %lld and the slot only %lld; each generation doubles "
                        "the speed of copies",
                        (long long)health->own_link_generation, (long long)health->link_generation);
    if (health->is_partitioned)
        charge_evidence(
            remark(docket, examinee, CODE_GPU_PARTITIONED, "MIG gives this process only a part of"),
            "the part has %lld SMs and %lld MiB", (long long)examinee->card->multiprocessors,
            (long long)examinee->card->memory_bytes >> 20);
    if (health->lacks_persistence && init_seconds > 1)
        charge_evidence(
            docket_charge(docket, &(struct examinee){examinee->sighting},
                          (struct complaint){CODE_GPU_SLOW_START, SEVERITY_NOTE,
                                             "CUDA starts slowly, and persistence mode is off",
                                             "ask the administrators to run nvidia-persistenced"}),
            "cuInit took %.1f s", init_seconds);
}

void gpu_judge_health(struct docket *docket, const struct examinee *examinee)
{
    const struct gpu_card *card = examinee->card;
    judge_results(docket, examinee);
    if (card->error)
        judge_failure(docket, examinee);
    if (!card->health) {
        docket_omit(docket, examinee, "the ECC errors, clocks, link and other users of",
                    card->health_error ? card->health_error : "NVML did not answer");
        return;
    }
    judge_memory(docket, examinee);
    judge_settings(docket, examinee);
}
