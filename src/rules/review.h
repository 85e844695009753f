// For the rules about a whole job: the ranks by host, and the findings and wishes so far.
#pragma once

#include "rules/audience.h"

// The ranks of one host.
struct host_view {
    const struct sighting *first; // it has a setting
    VEC(const struct sighting *) ranks;
};

struct review {
    struct arena *arena;
    const struct survey *survey;
    VEC(struct host_view *) hosts;
    struct report *report;
    struct appraisal appraisal;
};

struct review review_begin(struct arena *arena, const struct survey *survey, struct report *report);

// A finding under construction.
struct draft {
    struct audience audience;
    struct testimony testimony;
};

#define DRAFT_ADD(review, draft, sighting, ...)                                                    \
    (audience_add((review)->arena, &(draft)->audience, sighting),                                  \
     testimony_add((review)->arena, &(draft)->testimony, sighting, __VA_ARGS__))

// Adds the finding, whose summary is `claim` and the hosts; NULL if the draft names nobody.
struct finding *review_report(struct review *review, const struct draft *draft, enum code code,
                              enum severity severity, const char *claim);

// Records the wish. The finding gets the job's fix if the wish was granted, and `advice` if not.
void review_wish(struct review *review, struct finding *finding, struct wish wish,
                 const char *advice);

bool loads_like(const struct loading *loading, const char *patterns);

// One for each topic.
void rules_daemon(struct review *review);
void rules_mpi_fit(struct review *review);
void rules_differences(struct review *review);
void rules_placement(struct review *review);
void rules_network(struct review *review);
