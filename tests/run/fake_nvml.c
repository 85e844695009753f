// A stand-in for NVML, with one card. It answers as an H100 was seen to: each interval is credited
// to one of the busy processes. The folder FAKE_NVML holds its state, one number in each file:
//
//   a file named after a process id   that process is on the card, and busy if it holds 1
//   clock, throttles, limit           MHz, NVML's reasons, and milliwatts
#include <dirent.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { TOP_CLOCK = 2000, DEFAULT_LIMIT = 700000, NOT_FOUND = 6, MOST = 8 };

static unsigned setting(const char *name, unsigned otherwise)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("FAKE_NVML"), name);
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%u", &otherwise) >= -1)
        fclose(file);
    return otherwise;
}

static unsigned list(unsigned least, unsigned *pids)
{
    unsigned count = 0;
    DIR *folder = opendir(getenv("FAKE_NVML"));
    for (struct dirent *entry; count < MOST && (entry = readdir(folder));)
        if (atoi(entry->d_name) > 0 && setting(entry->d_name, 0) >= least)
            pids[count++] = (unsigned)atoi(entry->d_name);
    closedir(folder);
    return count;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *, unsigned *count, uint64_t (*entries)[3])
{
    unsigned pids[MOST];
    *count = list(0, pids);
    for (unsigned i = 0; i < *count; i++)
        entries[i][0] = pids[i];
    return 0;
}

int nvmlDeviceGetProcessUtilization(void *, uint64_t *sample, unsigned *count, uint64_t since)
{
    static unsigned turn;
    unsigned pids[MOST], busy = list(1, pids);
    struct timeval now;
    gettimeofday(&now, NULL);
    if (!busy)
        return NOT_FOUND;
    *count = 1;
    sample[0] = pids[turn++ % busy];
    sample[1] = turn == 1 ? since + 1 : (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
    sample[2] = 99;
    return 0;
}

#define CALL(name, parameters, effect)                                                             \
    int name parameters                                                                            \
    {                                                                                              \
        (void)(effect);                                                                            \
        return 0;                                                                                  \
    }

// clang-format off
CALL(nvmlInit_v2, (void), 0)
CALL(nvmlDeviceGetCount_v2, (unsigned *count), *count = 1)
CALL(nvmlDeviceGetHandleByIndex_v2, (unsigned, void **card), *card = NULL)
CALL(nvmlDeviceGetName, (void *, char *name, unsigned), strcpy(name, "Imaginary card"))
CALL(nvmlDeviceGetUUID, (void *, char *uuid, unsigned), strcpy(uuid, "GPU-00000000-0000-0000-0000-000000000000"))
CALL(nvmlDeviceGetUtilizationRates, (void *, unsigned *busy), *busy = list(1, (unsigned[MOST]){0}) ? 100 : 0)
CALL(nvmlDeviceGetMaxClockInfo, (void *, int, unsigned *clock), *clock = TOP_CLOCK)
CALL(nvmlDeviceGetClockInfo, (void *, int, unsigned *clock), *clock = setting("clock", TOP_CLOCK))
CALL(nvmlDeviceGetCurrentClocksThrottleReasons, (void *, uint64_t *reasons), *reasons = setting("throttles", 0))
CALL(nvmlDeviceGetEnforcedPowerLimit, (void *, unsigned *limit), *limit = setting("limit", DEFAULT_LIMIT))
CALL(nvmlDeviceGetPowerManagementDefaultLimit, (void *, unsigned *limit), *limit = DEFAULT_LIMIT)
// clang-format on
