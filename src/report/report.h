// A report: the findings, and what was and was not checked. Its JSON form is a public contract.
#pragma once

#include "facts/loading.h"
#include "report/codes.h"
#include "report/gpu_section.h"
#include "report/run_section.h"

enum { REPORT_SCHEMA = 1 };

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE };
enum outcome { OUTCOME_OK, OUTCOME_WARNING, OUTCOME_ERROR, OUTCOME_INCOMPLETE };

// Whose fault something is. Only reports of `run` say.
enum blame {
    BLAME_UNSAID,
    BLAME_MACHINE,
    BLAME_LAUNCH,
    BLAME_APPLICATION,
    BLAME_NONE,
    BLAME_UNKNOWN
};

struct location {
    const char *file, *function;
    int64_t line;
    const char *label; // what happened there
};

struct finding {
    const char *code;
    enum severity severity;
    const char *summary;
    strings hosts;
    numbers ranks;
    strings evidence;
    VEC(struct location) locations;
    fixes fixes;
    enum blame blame;
    double share; // of the run time that it cost, from 0 to 1
};

struct tree {
    const char *target;
    objects objects;
};

struct report {
    int64_t schema;
    enum outcome verdict;
    enum blame blame;
    strings blame_evidence;
    const char *all_clear; // what was found sound, if nothing is wrong
    VEC(struct finding) findings;
    gaps not_checked;
    objects objects;
    kernel_lists kernels;
    VEC(struct tree) trees; // on request
    struct run_section *run;
    struct gpu_section *gpu;
    strings unreadable;
    strings hosts;
    int64_t files;
    double seconds;
};

extern const char *const severity_names[], *const blame_names[];
extern const char *const blame_phrases[]; // "the machine is at fault"

// The result is valid until the next finding is added.
struct finding *report_add(struct arena *arena, struct report *report, enum code code,
                           enum severity severity, const char *summary);
size_t report_count(const struct report *report, enum severity severity);

// Puts the worst findings first, and sets the verdict.
void report_conclude(struct arena *arena, struct report *report, bool is_unjudged);

const char *report_to_json(struct arena *arena, const struct report *report);
// Returns why the bytes are not a report, or NULL.
const char *report_from_json(struct arena *arena, struct bytes json, struct report *report);
