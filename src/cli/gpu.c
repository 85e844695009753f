#include "base/environment.h"
#include "cli/deliver.h"
#include "cli/verbs.h"
#include "inspect/gpu_survey.h"
#include "rules/gpu_rules.h"
#include "system/host.h"

#include <stdlib.h>

enum { DEFAULT_TIMEOUT = 60, LONGEST_STRESS = 86400 };

// One line on a terminal, written over each time. An empty step wipes it.
static void show_step(const char *step)
{
    if (!output_is_terminal(STREAM_ERROR) ||
        text_equal(environment_get(host_environment(), "TERM"), "dumb"))
        return;
    struct arena *arena = arena_create();
    const char *line = text_format(arena, "\r%.79s\033[K", text_printable(arena, step));
    output_write(STREAM_ERROR, line, strlen(line));
    arena_destroy(arena);
}

// Returns what is wrong with the options, or NULL.
static const char *read_plan(struct arena *arena, const struct options *options,
                             struct gpu_plan *plan)
{
    const char *suite = options_value(arena, options, "suite");
    if (suite && !text_equal(suite, "parboil"))
        return text_format(arena, "--suite takes parboil, not \"%s\"", suite);
    strings lists = options_values(arena, options, "only");
    vec_each (list, lists)
        vec_append(arena, &plan->workloads, text_fields(arena, *list, ","));
    plan->runs_suite = suite || lists.count;

    const char *stress = options_value(arena, options, "stress");
    if (!stress)
        return NULL;
    char *end;
    plan->stress_seconds = strtod(stress, &end);
    return !*end && plan->stress_seconds > 0 && plan->stress_seconds <= LONGEST_STRESS
               ? NULL
               : text_format(arena, "--stress takes seconds, above 0 and up to %d, not \"%s\"",
                             LONGEST_STRESS, stress);
}

static int load_baseline(struct arena *arena, const char *path, struct report *baseline)
{
    int status = deliver_load_report(arena, path, baseline);
    if (!status && !(baseline->gpu && baseline->gpu->cards.count))
        return deliver_refusal("--baseline %s: that report has no measurements of a card", path);
    return status;
}

static int gpu(struct arena *arena, const struct options *options)
{
    double start = host_clock();
    struct gpu_request request = {
        {.measures = true, .patience = options->timeout ? options->timeout : DEFAULT_TIMEOUT},
        options->operands,
        options_values(arena, options, "app"),
        show_step};
    const char *refusal = read_plan(arena, options, &request.plan);
    if (refusal)
        return deliver_refusal("%s", refusal);
    struct report baseline = {0};
    const char *baseline_path = options_value(arena, options, "baseline");
    if (baseline_path && load_baseline(arena, baseline_path, &baseline))
        return STATUS_USAGE;

    struct survey survey = {0};
    refusal = gpu_survey(arena, &request, &survey);
    show_step("");
    if (refusal)
        return deliver_refusal("%s", refusal);
    struct report report = gpu_judge(arena, &survey, baseline.gpu);
    report.seconds = host_clock() - start;
    return deliver_report(arena, options, &report, STREAM_OUT);
}

const struct verb gpu_verb = {
    "gpu",
    "  jobdoctor gpu [OPTIONS] [-- LAUNCHER ARGS...]\n"
    "      Is each card as fast as it should be? Here, or on every host of the launcher.\n"
    "      --suite parboil      also run the eleven Parboil workloads\n"
    "      --only NAME          run only this workload of the suite; may be repeated\n"
    "      --stress SECONDS     check results and clocks under sustained load\n"
    "      --baseline FILE      compare with an earlier report in JSON\n"
    "      --app WORD           as for check\n",
    "suite= only= stress= baseline= app=", true, gpu};
