// The headlines and advice for faults of CUDA.
#include "base/path.h"
#include "rules/cause.h"

static const char *card_of(const struct fault *fault)
{
    return fault->versions.count ? fault->versions.items[0] : "this card";
}

struct headline cuda_headline(struct arena *arena, const struct cause *cause, const char *subject)
{
    const struct fault *fault = cause->faults.items[0];
    const char *cannot = text_format(arena, "%s cannot use the GPU", subject);
    switch (fault->kind) {
    case FAULT_DRIVER_MISSING:
        return (struct headline){text_format(arena, "%s finds no NVIDIA driver", subject),
                                 text_format(arena, "there is no %s", fault->name)};
    case FAULT_DRIVER_STUB:
        return (struct headline){cannot,
                                 "it gets the toolkit's stub in place of the driver (error 34)"};
    case FAULT_DRIVER_TOO_OLD:
        return (struct headline){
            cannot, fault->name ? text_format(arena, "the driver is too old for CUDA %s (error 35)",
                                              card_of(fault))
                                : "the driver is too old for its PTX (error 222)"};
    case FAULT_DRIVER_MISMATCH:
        return (struct headline){cannot, "libcuda.so.1 does not suit the kernel module"};
    case FAULT_NO_DEVICE:
        return (struct headline){cannot, "no card is visible (error 100)"};
    case FAULT_NO_KERNEL_IMAGE:
        return (struct headline){
            cannot, text_format(arena, "it has no kernels for %s (error 209)", card_of(fault))};
    case FAULT_PTX_ONLY:
        return (struct headline){
            text_format(arena, "%s may start slowly", subject),
            text_format(arena, "its kernels must first be compiled for %s", card_of(fault))};
    case FAULT_LEGACY_API:
        return (struct headline){
            text_format(arena, "%s calls the driver with 32-bit sizes", subject),
            "memory above 4 GiB is misreported and misallocated"};
    case FAULT_CUDA_MIXED:
        return (struct headline){text_format(arena, "%s mixes CUDA %s", subject,
                                             strings_phrase(arena, fault->versions, 4)),
                                 NULL};
    default:
        return (struct headline){cannot, "the driver does not work"};
    }
}

const char *cuda_advice(struct arena *arena, const struct fault *fault)
{
    const char *rebuild =
        text_format(arena, "rebuild %s with -arch=%s, or install a build for that card",
                    fault->needed_by, card_of(fault));
    switch (fault->kind) {
    case FAULT_DRIVER_MISSING:
        return fault->weight == WEIGHT_REMARK
                   ? NULL
                   : "run it on a GPU node, or start the container with GPU support";
    case FAULT_DRIVER_STUB:
        return text_format(arena, "take %s out of %s, and run where there is a real driver",
                           path_directory(arena, fault->path), fault->found_by);
    case FAULT_DRIVER_TOO_OLD:
        return fault->name
                   ? "upgrade the driver, or use a build for the CUDA version that it supports"
                   : rebuild;
    case FAULT_DRIVER_MISMATCH:
        return "use the libcuda.so.1 that came with the kernel module; after a driver upgrade, "
               "restart the machine";
    case FAULT_NO_DEVICE:
        return fault->weight == WEIGHT_REMARK
                   ? NULL
                   : "ask the scheduler for a GPU, or correct CUDA_VISIBLE_DEVICES";
    case FAULT_NO_KERNEL_IMAGE:
    case FAULT_PTX_ONLY:
        return rebuild;
    case FAULT_LEGACY_API:
        return text_format(arena,
                           "rebuild %s against a current cuda.h, or use a newer release of it",
                           fault->needed_by);
    case FAULT_CUDA_MIXED:
        return "install every GPU package for the same CUDA major version";
    default:
        return "run nvidia-smi, and show this to the machine's administrators";
    }
}
