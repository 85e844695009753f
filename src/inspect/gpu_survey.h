// `gpu`: the cards of this host, or of every host that a launcher's line would use.
#pragma once

#include "facts/gpu_plan.h"
#include "facts/survey.h"

struct gpu_request {
    struct gpu_plan plan;                // its patience also bounds the wait for hosts
    strings launch;                      // a launcher and its options; empty for this host alone
    strings marks;                       // the words that the user has marked as applications
    void (*show_step)(const char *step); // may be NULL
};

// Returns why the request cannot be met, or NULL. Every sighting has its `gpu`.
const char *gpu_survey(struct arena *arena, const struct gpu_request *request,
                       struct survey *survey);
