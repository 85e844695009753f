// Hosts whose cards could not be reached, and ranks that would have to share one.
#include "base/ranges.h"
#include "rules/gpu_docket.h"

static struct charge accuse(struct docket *docket, const struct sighting *sighting,
                            struct complaint complaint)
{
    return docket_charge(docket, ARENA_NEW(docket->arena, struct examinee, sighting), complaint);
}

#define CALL_FOR_HELP "run nvidia-smi, and look for Xid messages in the kernel log"

// This and the next return why cards went unmeasured, or NULL.
static const char *judge_ending(struct docket *docket, const struct sighting *sighting)
{
    const struct driver_facts *driver = sighting->gpu->driver;
    const char *step = driver->step ? driver->step : "starting";
    const char *detail = driver->end_detail ? driver->end_detail : "no reason was given";
    struct complaint complaint = {CODE_CUDA_DRIVER_FAILED, SEVERITY_ERROR, .fix = CALL_FOR_HELP};
    switch (driver->end) {
    case PROBE_MISSING:
        return detail;
    case PROBE_CUT_SHORT:
        return "the time ran out: raise --timeout";
    case PROBE_HUNG:
        complaint.headline = "the NVIDIA driver hangs";
        charge_evidence(accuse(docket, sighting, complaint), "it gave no answer in time while %s",
                        step);
        return "the driver hung";
    case PROBE_CRASHED:
        complaint.headline = "the process that opened the NVIDIA driver died";
        charge_evidence(accuse(docket, sighting, complaint), "while %s: %s", step, detail);
        return "the probe died";
    default:
        return NULL;
    }
}

static struct complaint complain_of_init(int64_t result)
{
    switch (result) {
    case 0:
    case CUDA_NO_DEVICE:
        return (struct complaint){CODE_CUDA_NO_DEVICE, SEVERITY_NOTE, "the driver shows no card"};
    case CUDA_STUB_LIBRARY:
        return (struct complaint){CODE_CUDA_STUB_DRIVER, SEVERITY_ERROR,
                                  "the toolkit's stub is loaded in place of the driver",
                                  "take the stub's folder out of LD_LIBRARY_PATH"};
    case CUDA_DRIVER_MISMATCH:
    case CUDA_COMPAT_REFUSED:
        return (struct complaint){
            CODE_CUDA_DRIVER_MISMATCH, SEVERITY_ERROR,
            "libcuda.so.1 does not suit the kernel module",
            "take any compat folder out of LD_LIBRARY_PATH; after an upgrade, restart the host"};
    default:
        return (struct complaint){CODE_CUDA_DRIVER_FAILED, SEVERITY_ERROR,
                                  "the NVIDIA driver cannot initialise", CALL_FOR_HELP};
    }
}

static const char *judge_answers(struct docket *docket, const struct sighting *sighting)
{
    const struct driver_facts *driver = sighting->gpu->driver;
    if (!driver->library) {
        charge_evidence(
            accuse(docket, sighting,
                   (struct complaint){
                       CODE_CUDA_DRIVER_MISSING, SEVERITY_NOTE,
                       "the NVIDIA driver's library cannot be opened",
                       "run this on a GPU node, or in a container that was given GPUs"}),
            "%s", driver->open_error ? driver->open_error : "libcuda.so.1 did not open");
        return "no NVIDIA driver";
    }
    if (driver->cards.count)
        return sighting->gpu->has_kernels
                   ? NULL
                   : "this jobdoctor was built without nvcc, so it has no kernels";
    struct complaint complaint = complain_of_init(driver->init_result);
    struct charge charge = accuse(docket, sighting, complaint);
    charge_evidence(charge, "cuInit of %s returns %lld", driver->library,
                    (long long)driver->init_result);
    if (complaint.code == CODE_CUDA_DRIVER_MISMATCH && driver->library_version &&
        driver->module_version)
        charge_evidence(charge, "the library is of release %s, and the kernel module of %s",
                        driver->library_version, driver->module_version);
    if (complaint.code == CODE_CUDA_NO_DEVICE && driver->visible_devices)
        charge_evidence(charge, "CUDA_VISIBLE_DEVICES is \"%s\"", driver->visible_devices);
    return complaint.code == CODE_CUDA_NO_DEVICE ? "no card is visible"
                                                 : "the driver does not start";
}

// Ranks of one host that see the same cards.
struct crowd {
    const struct sighting *first;
    numbers ranks;
};

static void judge_crowd(struct docket *docket, struct crowd *crowd)
{
    const struct driver_facts *driver = crowd->first->gpu->driver;
    size_t cards = driver->cards.count;
    numbers_sort_unique(&crowd->ranks);
    if (crowd->ranks.count <= cards)
        return;
    // With a choice of cards, the spare ranks may well be meant for the processors.
    struct charge charge =
        accuse(docket, crowd->first,
               (struct complaint){CODE_GPU_SHARED, cards == 1 ? SEVERITY_WARNING : SEVERITY_NOTE,
                                  cards == 1 ? "several ranks have only one card between them"
                                             : "there are more ranks than cards",
                                  "start one rank for each card, or run them under MPS"});
    charge_evidence(
        charge, "ranks %s see the same %s%s, and would take turns",
        ranges_of_numbers(docket->arena, crowd->ranks),
        cards == 1 ? "card" : text_format(docket->arena, "%zu cards", cards),
        driver->visible_devices
            ? text_format(docket->arena, " (CUDA_VISIBLE_DEVICES=%s)", driver->visible_devices)
            : "");
    vec_each (rank, crowd->ranks)
        charge_rank(charge, *rank);
}

static void judge_placement(struct docket *docket)
{
    struct arena *arena = docket->arena;
    struct map by_view = {0};
    VEC(struct crowd *) crowds = {0};
    vec_each (sighting, docket->survey->sightings) {
        strings view = {0};
        vec_each (card, sighting->gpu->driver->cards)
            vec_push(arena, &view, card->identity);
        if (!view.count || !sighting->size)
            continue;
        strings_sort(view);
        vec_push(arena, &view, sighting->host);
        struct crowd **crowd =
            (struct crowd **)map_slot(arena, &by_view, strings_join(arena, view, " "));
        if (!*crowd)
            vec_push(arena, &crowds, *crowd = ARENA_NEW(arena, struct crowd, sighting));
        vec_push(arena, &(*crowd)->ranks, sighting->rank);
    }
    vec_each (crowd, crowds)
        judge_crowd(docket, *crowd);
}

void gpu_judge_hosts(struct docket *docket)
{
    vec_each (sighting, docket->survey->sightings) {
        const char *why = judge_ending(docket, sighting);
        why = why ? why : judge_answers(docket, sighting);
        if (why) {
            docket_omit(docket, &(struct examinee){sighting},
                        sighting->gpu->cards.count ? "the remaining tests" : "GPUs", why);
            docket_leave_open(docket, sighting);
        }
    }
    judge_placement(docket);
}
