// A card's measurements as a table, each beside what was expected of it.
#pragma once

#include "rules/gpu_docket.h"

// Fills in the table and its sources. A result is low if it is well short of the expected speed.
void gpu_tabulate(struct docket *docket, struct examinee *examinee);

// NULL if there is no result.
const struct gpu_measurement *gpu_find_result(const struct examinee *examinee,
                                              enum gpu_metric metric);
const struct gpu_measurement *gpu_source_of(const struct examinee *examinee,
                                            const struct gpu_row *row);

// The row's speed as a share of `other`, which is in the same unit.
double gpu_speed_ratio(const struct gpu_row *row, double other);
// Whether it ran into a power limit that nobody had lowered, as sound cards do.
bool gpu_is_normally_capped(const struct gpu_card *card, const struct gpu_state *state);
bool gpu_has_lowered_limit(const struct gpu_health *health);
// "python (process 4242 of ada, rank 1)"
const char *gpu_name_neighbour(struct arena *arena, const struct gpu_neighbour *neighbour);
