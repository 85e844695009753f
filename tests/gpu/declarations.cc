// Compiles only if each function takes as many parameters as the header's, of the same sizes, and
// each pointer among them leads to as many bytes.
#include <cstddef>
#include <cstdint>
#include <type_traits>

template <class Own, class Real> constexpr bool is_alike()
{
    using OwnTarget = std::remove_pointer_t<Own>;
    using RealTarget = std::remove_pointer_t<Real>;
    if constexpr (sizeof(Own) != sizeof(Real) || std::is_pointer_v<Own> != std::is_pointer_v<Real>)
        return false;
    else if constexpr (std::is_void_v<OwnTarget> || std::is_same_v<Own, unsigned char *>)
        return true;
    else
        return sizeof(OwnTarget) == sizeof(RealTarget);
}

template <class Result, class... Own, class... Real>
constexpr bool agree(int (*)(Own...), Result (*)(Real...))
{
    return (is_alike<Own, Real>() && ...);
}

#define AGREES(name, symbol, ...)                                                                  \
    static_assert(agree((int (*)(__VA_ARGS__)) nullptr, (decltype(&symbol))nullptr), #symbol);
#define SAME(own, real) static_assert((int)(own) == (int)(real), #own)

#ifdef CHECKS_CUDA
#include "driver.h"
#include <cuda.h>
#define DRIVER_CALL AGREES
#include "driver.def"

SAME(DRIVER_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
SAME(DRIVER_SYMBOL_NOT_FOUND, CUDA_ERROR_NOT_FOUND);
SAME(ATTRIBUTE_CLOCK_KHZ, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
SAME(ATTRIBUTE_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(ATTRIBUTE_INTEGRATED, CU_DEVICE_ATTRIBUTE_INTEGRATED);
SAME(ATTRIBUTE_COMPUTE_MODE, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
SAME(ATTRIBUTE_ECC, CU_DEVICE_ATTRIBUTE_ECC_ENABLED);
SAME(ATTRIBUTE_MEMORY_CLOCK_KHZ, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
SAME(ATTRIBUTE_MEMORY_BUS_BITS, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
SAME(ATTRIBUTE_L2_BYTES, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
SAME(ATTRIBUTE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(ATTRIBUTE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(ATTRIBUTE_FP32_PER_FP64, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
SAME(ATTRIBUTE_MOST_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
#endif

#ifdef CHECKS_NVML
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include "../../agents/gpu/nvml.h"
#include <nvml.h>
#define NVML_CALL AGREES
#include "nvml.def"

SAME(NVML_NOT_FOUND, NVML_ERROR_NOT_FOUND);
SAME(NVML_SM_CLOCK, NVML_CLOCK_SM);
SAME(NVML_MEMORY_CLOCK, NVML_CLOCK_MEM);
SAME(NVML_CHIP_SENSOR, NVML_TEMPERATURE_GPU);
SAME(NVML_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME(NVML_SINCE_LOADING, NVML_VOLATILE_ECC);
SAME(offsetof(nvml_process, memory_bytes), offsetof(nvmlProcessInfo_v2_t, usedGpuMemory));
SAME(offsetof(nvml_sample, stamp), offsetof(nvmlProcessUtilizationSample_t, timeStamp));
SAME(offsetof(nvml_sample, busy_percent), offsetof(nvmlProcessUtilizationSample_t, smUtil));
#endif
