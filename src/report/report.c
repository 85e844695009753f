#include "report/report.h"

const char *const severity_names[] = {"error", "warning", "note", NULL};
const char *const blame_names[] = {"", "machine", "launch", "application", "none", "unknown", NULL};
const char *const blame_phrases[] = {"",
                                     "the machine is at fault",
                                     "the launch is at fault",
                                     "the application is at fault",
                                     "no fault was found",
                                     "the cause is unknown"};
const char *const verdict_names[] = {"ok", "warning", "error", "incomplete", NULL};

static const struct record_type location_record =
    RECORD_TYPE(location, FIELD(location, file, FIELD_TEXT), FIELD(location, line, FIELD_NUMBER),
                FIELD(location, function, FIELD_TEXT), FIELD(location, label, FIELD_TEXT));

static const struct record_type edge_record =
    RECORD_TYPE(broken_edge, FIELD(broken_edge, name, FIELD_TEXT, .always = true),
                FIELD(broken_edge, needed_by, FIELD_TEXT, .always = true),
                FIELD(broken_edge, problem, FIELD_TEXT, .always = true));

static const struct record_type chain_record = RECORD_TYPE(
    chain, FIELD(chain, target, FIELD_TEXT, .always = true), FIELD(chain, host, FIELD_TEXT),
    FIELD(chain, objects, FIELD_RECORDS, .always = true, .record = &object_record),
    FIELD(chain, broken, FIELD_RECORDS, .always = true, .record = &edge_record));

static const struct record_type link_record = RECORD_TYPE(
    cycle_link, FIELD(cycle_link, rank, FIELD_NUMBER, .always = true),
    FIELD(cycle_link, host, FIELD_TEXT), FIELD(cycle_link, call, FIELD_TEXT),
    FIELD(cycle_link, at, FIELD_TEXT), FIELD(cycle_link, awaited, FIELD_TEXT, .always = true));

static const struct record_type finding_record = RECORD_TYPE(
    finding, FIELD(finding, code, FIELD_TEXT, .always = true),
    FIELD(finding, severity, FIELD_CHOICE, .always = true, .choices = severity_names),
    FIELD(finding, summary, FIELD_TEXT, .always = true),
    FIELD(finding, hosts, FIELD_TEXTS, .always = true),
    FIELD(finding, ranks, FIELD_NUMBERS, .always = true),
    FIELD(finding, evidence, FIELD_TEXTS, .always = true),
    FIELD(finding, locations, FIELD_RECORDS, .always = true, .record = &location_record),
    FIELD(finding, fixes, FIELD_RECORDS, .always = true, .record = &fix_record),
    FIELD(finding, blame, FIELD_CHOICE, .choices = blame_names), FIELD(finding, share, FIELD_REAL),
    FIELD(finding, chain, FIELD_RECORD, .record = &chain_record),
    FIELD(finding, cycle, FIELD_RECORDS, .record = &link_record));

static const struct record_type tree_record =
    RECORD_TYPE(tree, FIELD(tree, target, FIELD_TEXT, .always = true),
                FIELD(tree, objects, FIELD_RECORDS, .always = true, .record = &object_record));

const struct record_type report_record = RECORD_TYPE(
    report, FIELD(report, schema, FIELD_NUMBER, .always = true),
    FIELD(report, verdict, FIELD_CHOICE, .always = true, .choices = verdict_names),
    FIELD(report, blame, FIELD_CHOICE, .choices = blame_names),
    FIELD(report, blame_evidence, FIELD_TEXTS), FIELD(report, all_clear, FIELD_TEXT),
    FIELD(report, findings, FIELD_RECORDS, .always = true, .record = &finding_record),
    FIELD(report, not_checked, FIELD_RECORDS, .always = true, .record = &gap_record),
    FIELD(report, objects, FIELD_RECORDS, .always = true, .record = &object_record),
    FIELD(report, kernels, FIELD_RECORDS, .record = &kernels_record),
    FIELD(report, trees, FIELD_RECORDS, .record = &tree_record),
    FIELD(report, run, FIELD_RECORD, .record = &run_section_record),
    FIELD(report, gpu, FIELD_RECORD, .record = &gpu_section_record),
    FIELD(report, unreadable, FIELD_TEXTS), FIELD(report, hosts, FIELD_TEXTS),
    FIELD(report, silent_hosts, FIELD_TEXTS), FIELD(report, unchecked_hosts, FIELD_TEXTS),
    FIELD(report, files, FIELD_NUMBER), FIELD(report, seconds, FIELD_REAL),
    FIELD(report, made_by, FIELD_TEXT), FIELD(report, strict, FIELD_FLAG));

struct finding *report_add(struct arena *arena, struct report *report, enum code code,
                           enum severity severity, const char *summary)
{
    return vec_add(arena, &report->findings, code_entries[code].name, severity, summary);
}

size_t report_count(const struct report *report, enum severity severity)
{
    size_t count = 0;
    vec_each (finding, report->findings)
        count += finding->severity == severity;
    return count;
}

void report_conclude(struct arena *arena, struct report *report, bool is_unjudged)
{
    typeof(report->findings) sorted = {0};
    for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
        vec_each (finding, report->findings)
            if (finding->severity == severity)
                vec_push(arena, &sorted, *finding);
    report->findings = sorted;
    vec_each (finding, report->findings) { // each is one line, whatever names it quotes
        finding->summary = text_printable(arena, finding->summary);
        vec_each (line, finding->evidence)
            *line = text_printable(arena, *line);
    }
    report->schema = REPORT_SCHEMA;
    report->verdict = report_count(report, SEVERITY_ERROR)      ? OUTCOME_ERROR
                      : is_unjudged || report->unreadable.count ? OUTCOME_INCOMPLETE
                      : report_count(report, SEVERITY_WARNING)  ? OUTCOME_WARNING
                                                                : OUTCOME_OK;
    if (report->verdict != OUTCOME_OK)
        report->all_clear = NULL;
}

void report_round(struct report *report)
{
    record_round(&report_record, report);
}

const char *report_to_json(struct arena *arena, const struct report *report)
{
    const char *json = record_write(arena, &report_record, report, RECORD_READABLE);
    return text_format(arena, "%s\n", text_printable_json(arena, json));
}

const char *report_from_json(struct arena *arena, struct bytes json, struct report *report)
{
    const char *error =
        record_read(arena, &report_record, bytes_without_mark(json), RECORD_READABLE, report);
    if (report->schema > REPORT_SCHEMA)
        return text_format(arena, "its schema, %lld, is from a newer jobdoctor",
                           (long long)report->schema);
    return error;
}
