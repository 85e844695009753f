// The hosts and ranks that one finding is about, and evidence that only some of them may share.
#pragma once

#include "base/map.h"
#include "facts/survey.h"
#include "report/report.h"

struct audience {
    strings hosts;
    numbers ranks;
    struct map seen;
};

void audience_add(struct arena *arena, struct audience *audience, const struct sighting *sighting);
// "n[2-3]", cut short where that would fill the screen.
const char *audience_names(struct arena *arena, strings hosts);
// " on n[2-3]", or nothing where no launcher is involved.
const char *audience_where(struct arena *arena, const struct audience *audience,
                           const struct survey *survey);
void audience_assign(const struct audience *audience, struct finding *finding);

// Sets the report's lists of hosts. `unjudged` answered, but left the main question open.
void audience_list_hosts(struct arena *arena, const struct survey *survey, strings unjudged,
                         struct report *report);

// Each distinct line once, with the hosts that it holds for.
struct testimony {
    VEC(struct statement *) statements;
    struct map by_text;
};

void testimony_add(struct arena *arena, struct testimony *testimony,
                   const struct sighting *sighting, const char *format, ...) PRINTF_LIKE(4);
// For a line that continues "n2 has" or "n[2-3] have".
void testimony_add_possession(struct arena *arena, struct testimony *testimony,
                              const struct sighting *sighting, const char *text);
// A line that does not hold for all of `audience` names its hosts.
strings testimony_lines(struct arena *arena, const struct testimony *testimony,
                        const struct audience *audience);
