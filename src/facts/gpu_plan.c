#include "facts/gpu_plan.h"

const struct record_type gpu_plan_record = RECORD_TYPE(
    gpu_plan, FIELD(gpu_plan, measures, FIELD_FLAG), FIELD(gpu_plan, library, FIELD_TEXT),
    FIELD(gpu_plan, runs_suite, FIELD_FLAG), FIELD(gpu_plan, workloads, FIELD_TEXTS),
    FIELD(gpu_plan, stress_seconds, FIELD_REAL), FIELD(gpu_plan, team, FIELD_TEXT),
    FIELD(gpu_plan, patience, FIELD_REAL), FIELD(gpu_plan, cards, FIELD_TEXTS),
    FIELD(gpu_plan, watch_mark, FIELD_TEXT), FIELD(gpu_plan, watch_delay, FIELD_REAL));
