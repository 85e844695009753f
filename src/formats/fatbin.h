// NVIDIA's containers of GPU code. Only headers are read; nothing is decompressed.
#pragma once

#include "base/text.h"

enum gpu_code_kind { GPU_MACHINE_CODE, GPU_PTX, GPU_LINK_TIME_CODE };

struct gpu_code {
    enum gpu_code_kind kind;
    int architecture; // 90 for compute capability 9.0
    char suffix;      // 'a' for that card only, 'f' for its family, or 0
    int cuda_version; // for PTX: the oldest driver that reads it, as 13000 for 13.0
};
typedef VEC(struct gpu_code) gpu_codes;

struct fatbin_scan {
    struct bytes rest;
    gpu_codes codes; // distinct, sorted; containers with no kernel add none
    bool met_malformed;
};

// Reads a few megabytes further, looking for containers. Returns false at the end.
bool fatbin_scan_more(struct arena *arena, struct fatbin_scan *scan);

bool gpu_code_runs_on(struct gpu_code code, int capability);
// "sm_90a", "compute_80", "lto_75".
const char *gpu_code_name(struct arena *arena, struct gpu_code code);
