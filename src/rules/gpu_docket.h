// The cards being judged, and the complaints against them. Like complaints become one finding.
#pragma once

#include "rules/audience.h"

// A card, or with no `card` a whole host.
struct examinee {
    const struct sighting *sighting;
    const struct gpu_card *card;
    struct gpu_table table;
    VEC(const struct gpu_measurement *) sources; // one for each of the table's results
    bool is_explained; // its slowness has a finding, so comparisons need not add another
};

struct complaint {
    enum code code;
    enum severity severity;
    const char *headline;       // the cards or " on HOSTS" follow it
    const char *fix;            // may be NULL
    const char *exact_headline; // a more exact one, used if it holds for every card concerned
};

struct docket {
    struct arena *arena;
    const struct survey *survey;
    struct report *report;
    VEC(struct examinee) cards;
    struct audience unjudged; // the hosts on which the main question is open
    VEC(struct entry *) entries;
    VEC(struct omission *) omissions;
};

struct charge {
    struct docket *docket;
    struct entry *entry;
    const struct examinee *examinee;
};

struct charge docket_charge(struct docket *docket, const struct examinee *examinee,
                            struct complaint complaint);
void charge_evidence(struct charge charge, const char *format, ...) PRINTF_LIKE(2);
void charge_rank(struct charge charge, int64_t rank);

void docket_leave_open(struct docket *docket, const struct sighting *sighting);
// Something that was not checked. The cards or " on HOSTS" follow `what`.
void docket_omit(struct docket *docket, const struct examinee *examinee, const char *what,
                 const char *why);

// Writes the findings and gaps into the report.
void docket_close(struct docket *docket);

// The rules, one for each topic.
void gpu_judge_hosts(struct docket *docket);
void gpu_judge_health(struct docket *docket, const struct examinee *examinee);
void gpu_judge_speed(struct docket *docket, struct examinee *examinee);
void gpu_judge_outliers(struct docket *docket);
void gpu_judge_changes(struct docket *docket, const struct gpu_section *baseline);
