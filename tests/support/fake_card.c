// A stand-in for the driver and NVML that runs the probe's own kernels on the host, and reports the
// times that a small imaginary card would take. It shows that the probe's steps fit together, on
// several cards and hosts and when they fail. It says nothing about real hardware.
//
//   FAKE_CARDS=N            how many cards a host has; CUDA_VISIBLE_DEVICES may pick one
//   FAKE_SLOW=HOST:CARD     that card runs at half speed
//   FAKE_WRONG=NAME         this kernel, or "copy", flips a bit; FAKE_CRASH and FAKE_ERROR likewise
//   FAKE_NEIGHBOUR=PID      a busy process on the cards
#include "ceilings.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEMORY = 80 << 20, SMS = 2, CLOCK_KHZ = 1000000, BUS_BITS = 1024, ILLEGAL_ADDRESS = 700 };
static const double memory_rate = 0.9 * 256e9, link_rate = 25e9, fp32_rate = SMS * 128 * 2e9;

static __thread int current_card;
static __thread double card_time;
static bool has_context[16];

static int setting(const char *name, int otherwise)
{
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

static bool names(const char *variable, const char *name)
{
    return getenv(variable) && !strcmp(getenv(variable), name);
}

// Spends the time, and misbehaves as asked.
static int perform(const char *name, double seconds, void *output)
{
    char place[300] = "";
    gethostname(place, 256);
    sprintf(place + strlen(place), ":%d", current_card);
    card_time += seconds * (names("FAKE_SLOW", place) || getenv("FAKE_NEIGHBOUR") ? 2 : 1);
    if (names("FAKE_WRONG", name))
        ((unsigned char *)output)[0] ^= 1;
    if (names("FAKE_CRASH", name)) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    return names("FAKE_ERROR", name) ? ILLEGAL_ADDRESS : 0;
}

#define ARGUMENT(type, index) (*(type *)arguments[index])

#define FAKE_ORBITS(real, multiply_add)                                                            \
    for (unsigned thread = 0; thread < threads; thread++) {                                        \
        real *sums = ARGUMENT(real *, 0), x[CHAINS];                                               \
        sums[thread] = thread < ORBIT_KINDS ? 0 : sums[thread % ORBIT_KINDS];                      \
        for (int chain = 0; chain < CHAINS && thread < ORBIT_KINDS; chain++) {                     \
            x[chain] = orbit_start(thread, chain);                                                 \
            for (int step = 0; step < ARGUMENT(int, 1) * STEPS_PER_ROUND; step++)                  \
                x[chain] = multiply_add(x[chain], x[chain], (real)ORBIT_CONSTANT);                 \
            sums[thread] += x[chain];                                                              \
        }                                                                                          \
    }

// Returns the kernel's time. Those of the suite do nothing, so their results are wrong.
static double run_kernel(const char *name, unsigned threads, void **arguments)
{
    uint32_t *words = ARGUMENT(uint32_t *, 0);
    if (!strcmp(name, "write_pattern")) {
        for (uint64_t i = 0; i < ARGUMENT(uint64_t, 1); i++)
            words[i] = pattern_word(i, ARGUMENT(uint32_t, 2));
    } else if (!strcmp(name, "tally_pattern")) {
        for (uint64_t i = 0; i < ARGUMENT(uint64_t, 1); i++)
            *ARGUMENT(uint64_t *, 3) += words[i] == pattern_word(i, ARGUMENT(uint32_t, 2));
    } else if (!strcmp(name, "tally_tiling")) {
        struct tiling tiling = ARGUMENT(struct tiling, 0);
        for (uint32_t i = 0; i < threads / BLOCK_THREADS * tiling.width; i++)
            *ARGUMENT(uint64_t *, 1) +=
                words[i] == ((uint32_t *)tiling.table)[i % tiling.table_width];
    } else if (!strcmp(name, "count_launch")) {
        ++*ARGUMENT(uint64_t *, 0);
    } else if (!strcmp(name, "triad")) {
        for (size_t i = 0; i < 4 * (size_t)threads; i++)
            words[i] = ARGUMENT(uint32_t *, 1)[i] + TRIAD_SCALE * ARGUMENT(uint32_t *, 2)[i];
        return 48.0 * threads / memory_rate;
    } else if (!strncmp(name, "orbits", 6)) {
        bool is_double = strstr(name, "64");
        if (is_double)
            FAKE_ORBITS(double, fma)
        else
            FAKE_ORBITS(float, fmaf)
        return (1 + is_double) * 2.0 * threads * ARGUMENT(int, 1) * STEPS_PER_ROUND * CHAINS /
               fp32_rate;
    }
    return 1e-6;
}

int cuLaunchKernel(const char *name, unsigned blocks, unsigned, unsigned, unsigned threads,
                   unsigned, unsigned, unsigned, void *, void **arguments, void **)
{
    return perform(name, run_kernel(name, blocks * threads, arguments), ARGUMENT(void *, 0));
}

int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *)
{
    return perform("copy", (double)bytes / link_rate, memcpy(to, from, bytes));
}

int cuDeviceGetAttribute(int *value, int attribute, int)
{
    static const int values[256] = {[13] = CLOCK_KHZ, [16] = SMS,     [32] = 1, [36] = CLOCK_KHZ,
                                    [37] = BUS_BITS,  [38] = 1 << 20, [75] = 9, [87] = 2};
    *value = values[attribute];
    return 0;
}

// A function that does one thing, and succeeds.
#define CALL(name, parameters, effect)                                                             \
    int name parameters                                                                            \
    {                                                                                              \
        (void)(effect);                                                                            \
        return 0;                                                                                  \
    }

// clang-format off
CALL(cuInit, (unsigned), 0)
CALL(cuDeviceGetCount, (int *count), *count = getenv("CUDA_VISIBLE_DEVICES") ? 1 : setting("FAKE_CARDS", 1))
CALL(cuDeviceGet, (int *card, int ordinal), *card = setting("CUDA_VISIBLE_DEVICES", ordinal))
CALL(cuDeviceGetName, (char *name, int, int), strcpy(name, "Imaginary card"))
CALL(cuDeviceGetUuid_v2, (char *uuid, int card), memset(uuid, card, 16))
CALL(cuDeviceGetPCIBusId, (char *bus, int, int card), sprintf(bus, "FFFF:00:00.%d", card))
CALL(cuDeviceTotalMem_v2, (size_t *bytes, int), *bytes = MEMORY)
CALL(cuDeviceCanAccessPeer, (int *can, int, int), *can = 1)
CALL(cuDevicePrimaryCtxRetain, (intptr_t *context, int card), (has_context[card] = true, *context = card + 1))
CALL(cuDevicePrimaryCtxRelease_v2, (int), 0)
CALL(cuCtxSetCurrent, (intptr_t context), current_card = (int)context - 1)
CALL(cuCtxSynchronize, (void), 0)
CALL(cuCtxEnablePeerAccess, (void *, unsigned), 0)
CALL(cuModuleLoadData, (const void **module, const void *image), *module = image)
CALL(cuModuleUnload, (void *), 0)
CALL(cuModuleGetFunction, (const char **kernel, void *, const char *name), *kernel = name)
CALL(cuFuncSetAttribute, (void *, int, int), 0)
CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, void *, int, size_t), *blocks = 1)
CALL(cuMemGetInfo_v2, (size_t *unused, size_t *total), *unused = *total = MEMORY)
CALL(cuMemAlloc_v2, (void **memory, size_t bytes), *memory = calloc(1, bytes))
CALL(cuMemFree_v2, (void *memory), free(memory))
CALL(cuMemHostAlloc, (void **memory, size_t bytes, unsigned), *memory = calloc(1, bytes))
CALL(cuMemFreeHost, (void *memory), free(memory))
CALL(cuMemsetD8Async, (void *to, unsigned char byte, size_t bytes, void *), memset(to, byte, bytes))
CALL(cuMemcpyHtoD_v2, (void *to, const void *from, size_t bytes), memcpy(to, from, bytes))
CALL(cuMemcpyDtoH_v2, (void *to, const void *from, size_t bytes), memcpy(to, from, bytes))
CALL(cuEventCreate, (double **event, unsigned), *event = malloc(sizeof **event))
CALL(cuEventDestroy_v2, (double *event), free(event))
CALL(cuEventRecord, (double *event, void *), *event = card_time)
CALL(cuEventSynchronize, (double *), 0)
CALL(cuEventElapsedTime, (float *time, double *start, double *end), *time = (float)(1e3 * (*end - *start)))

CALL(nvmlInit_v2, (void), 0)
CALL(nvmlDeviceGetHandleByPciBusId_v2, (const char *bus, intptr_t *card), *card = atoi(strchr(bus, '.') + 1))
CALL(nvmlDeviceGetIndex, (intptr_t card, unsigned *index), *index = (unsigned)card)
CALL(nvmlDeviceGetMemoryInfo, (intptr_t, uint64_t *total), *total = MEMORY)
CALL(nvmlDeviceGetMaxPcieLinkGeneration, (intptr_t, unsigned *generation), *generation = 4)
CALL(nvmlDeviceGetMaxPcieLinkWidth, (intptr_t, unsigned *width), *width = 16)
CALL(nvmlDeviceGetUtilizationRates, (intptr_t, unsigned *busy), *busy = getenv("FAKE_NEIGHBOUR") ? 100 : 0)
// clang-format on

// Each entry is three 64-bit words, of which the first holds the process ID.
int nvmlDeviceGetComputeRunningProcesses_v2(intptr_t card, unsigned *count, uint64_t (*entries)[3])
{
    *count = 0;
    int pids[] = {setting("FAKE_NEIGHBOUR", 0), has_context[card] ? getpid() : 0};
    for (int i = 0; i < 2; i++)
        if (pids[i])
            memcpy(entries[(*count)++], (uint64_t[]){(uint64_t)pids[i], 1 << 20, 0},
                   sizeof *entries);
    return 0;
}
