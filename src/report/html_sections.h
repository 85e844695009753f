// The sections of the HTML page. Each writes nothing if the report has nothing for it.
#pragma once

#include "report/html.h"

void html_put_findings(struct html *html, const struct report *report);
void html_put_hosts(struct html *html, const struct report *report);
void html_put_cycles(struct html *html, const struct report *report);
void html_put_libraries(struct html *html, const struct report *report);
void html_put_cards(struct html *html, const struct gpu_section *section);
void html_put_time(struct html *html, const struct time_section *section);
void html_put_messages(struct html *html, const struct run_section *section);

// A part of a card's results.
void html_put_roofline(struct html *html, const struct gpu_table *table);

// Findings are numbered from 1, for links between the sections.
static inline size_t html_finding_number(const struct report *report, const struct finding *finding)
{
    return (size_t)(finding - report->findings.items) + 1;
}
