// For the loading rules' own files: the faults of one target that have one cause.
#pragma once

#include "rules/audience.h"

struct cause {
    enum code code;
    const struct sighting *sighting;
    VEC(const struct fault *) faults; // at least one
    const struct remedy *remedy;      // NULL if none was found
};

struct headline {
    const char *claim, *detail; // the hosts go between them
};

// `subject` names the target or targets.
struct headline cause_headline(struct arena *arena, const struct cause *cause, const char *subject);
// `references` starts empty, and remembers between calls where each library does load.
void cause_testify(struct arena *arena, const struct survey *survey, const struct cause *cause,
                   struct testimony *testimony, struct map *references);
// Adds advice that nothing has checked, where it helps beside or instead of the remedy.
void cause_advise(struct arena *arena, const struct cause *cause, fixes *list);
void windows_advise(struct arena *arena, const struct cause *cause, fixes *list);
// For a cause that has no remedy; NULL if there is nothing to say.
const char *cause_usual_advice(struct arena *arena, const struct cause *cause);

// NULL unless the cause breaks an edge of the tree of libraries.
struct chain *cause_chain(struct arena *arena, const struct cause *cause);

// The same for faults of CUDA.
struct headline cuda_headline(struct arena *arena, const struct cause *cause, const char *subject);
const char *cuda_advice(struct arena *arena, const struct fault *fault);

// The first copy with this relation that nothing speaks against, or NULL.
const struct copy *fault_good_copy(const struct fault *fault, enum copy_relation relation);
// The distinct names that the cause's faults ask for.
strings cause_names(struct arena *arena, const struct cause *cause);
