// What it costs the host to start a kernel that does next to nothing.
#pragma once

#include "rig.h"

// METRIC_LAUNCH queues many before it waits; METRIC_ROUND_TRIP waits for each.
struct gpu_measurement latency_measure(struct rig *rig, enum gpu_metric metric);
