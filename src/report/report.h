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

// A need that a host cannot meet.
struct broken_edge {
    const char *name, *needed_by;
    const char *problem; // "not found"
};

// The part of a target's tree that leads to a finding's broken edges, on one host that has them.
struct chain {
    const char *target, *host;
    objects objects;
    VEC(struct broken_edge) broken;
};

// One rank of a deadlock's cycle. It waits for the next, and the last for the first.
struct cycle_link {
    int64_t rank;
    const char *host, *call, *at;
    const char *awaited; // "a message with tag 0 from rank 1"
};
typedef VEC(struct cycle_link) cycle_links;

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
    struct chain *chain;
    cycle_links cycle;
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
    strings silent_hosts;    // of those
    strings unchecked_hosts; // where the main question is open, though they were not silent
    int64_t files;
    double seconds;
    const char *made_by; // "jobdoctor 1.0 check"
    bool strict;
};

extern const char *const severity_names[], *const verdict_names[], *const blame_names[];
extern const char *const blame_phrases[]; // "the machine is at fault"
extern const struct record_type report_record;

// The result is valid until the next finding is added.
struct finding *report_add(struct arena *arena, struct report *report, enum code code,
                           enum severity severity, const char *summary);
size_t report_count(const struct report *report, enum severity severity);

// Puts the worst findings first, and sets the verdict.
void report_conclude(struct arena *arena, struct report *report, bool is_unjudged);

// Rounds its figures as saving does, so that it renders alike before and after.
void report_round(struct report *report);
const char *report_to_json(struct arena *arena, const struct report *report);
// Returns why the bytes are not a report, or NULL.
const char *report_from_json(struct arena *arena, struct bytes json, struct report *report);
