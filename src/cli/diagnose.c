// `check` and `libs`, and the agent that `check` sends to the ranks.
#include "base/environment.h"
#include "cli/deliver.h"
#include "cli/verbs.h"
#include "inspect/agent.h"
#include "inspect/job.h"
#include "inspect/targets.h"
#include "inspect/windows_job.h"
#include "rules/rules.h"
#include "system/host.h"

enum { DEFAULT_TIMEOUT = 20 };

// Each returns why the request cannot be met, or NULL.
typedef const char *surveyor(struct arena *arena, const struct options *options,
                             const struct files *files, struct survey *survey);

static const char *survey_libs(struct arena *arena, const struct options *options,
                               const struct files *files, struct survey *survey)
{
    struct targets_request request = {files, host_environment(), options->operands,
                                      options_value(arena, options, "tree"),
                                      options_value(arena, options, "loaded-by")};
    strings assignments = options_values(arena, options, "env");
    vec_each (assignment, assignments)
        request.environment = environment_assign(arena, request.environment, *assignment);
    if (!request.paths.count)
        return "name a file or folder to check (see jobdoctor --help)";
    targets_survey(arena, &request, survey);
    return NULL;
}

static const char *survey_check(struct arena *arena, const struct options *options,
                                const struct files *files, struct survey *survey)
{
    if (!options->operands.count)
        return "name a command to check (see jobdoctor --help)";
    const struct windows_job windows = {files,
                                        host_environment(),
                                        options_values(arena, options, "env"),
                                        options->operands,
                                        options_value(arena, options, "tree"),
                                        deliver_is_fleeting(options, STREAM_OUT)};
    if (windows_job_is_meant(arena, &windows)) {
        windows_job_survey(arena, &windows, survey);
        return NULL;
    }
    const struct job_request request = {
        .files = files,
        .environment = host_environment(),
        .command =
            command_as_typed(arena, options_values(arena, options, "env"), options->operands),
        .marks = options_values(arena, options, "app"),
        .timeout = options->timeout ? options->timeout : DEFAULT_TIMEOUT,
        .wants_tree = options_value(arena, options, "tree"),
        .may_allocate = options_value(arena, options, "allocate"),
        .appraise = rules_appraise,
        .reveals = deliver_is_fleeting(options, STREAM_OUT),
    };
    return job_survey(arena, &request, survey);
}

static int diagnose(struct arena *arena, const struct options *options, surveyor *survey_with)
{
    double start = host_clock();
    strings assignments = options_values(arena, options, "env");
    vec_each (assignment, assignments)
        if (!assignment_name(arena, *assignment))
            return deliver_refusal("--env takes NAME=VALUE");
    struct files *files = files_live(arena);
    const char *root = options_value(arena, options, "root");
    int error = root ? files_rooted(arena, root, &files) : 0;
    if (error)
        return deliver_refusal("--root %s: %s", root, files_error_text(error));

    struct survey survey = {0};
    const char *refusal = survey_with(arena, options, files, &survey);
    if (refusal)
        return deliver_refusal("%s", refusal);
    struct report report = rules_judge(arena, &survey, options_value(arena, options, "tree"));
    report.seconds = host_clock() - start;
    return deliver_report(arena, options, &report, STREAM_OUT);
}

static int check(struct arena *arena, const struct options *options)
{
    return diagnose(arena, options, survey_check);
}

static int libs(struct arena *arena, const struct options *options)
{
    return diagnose(arena, options, survey_libs);
}

// With no errand, it is the harmless program that wrappers are tried on.
static int agent(struct arena *arena, const struct options *options)
{
    return !options->operands.count || agent_run(arena, options->operands.items[0])
               ? STATUS_OK
               : deliver_refusal("agent is for jobdoctor's own use, and its errand is damaged");
}

const struct verb check_verb = {
    "check",
    "  jobdoctor [check] [OPTIONS] [--] COMMAND...\n"
    "      Will it start, on every host? The application itself is never started.\n"
    "      --app WORD           mark the application; every word before it is really run\n"
    "      --allocate           outside an allocation, let srun ask for one\n"
    "      --tree, --env, --root   as for libs\n",
    "app= allocate tree env= root=", true, check};

const struct verb libs_verb = {
    "libs",
    "  jobdoctor libs [OPTIONS] PATH...\n"
    "      What loads, from where and why: programs, libraries, jars, wheels or folders.\n"
    "      --tree               show every library, why it won, and the copies that it hides\n"
    "      --env NAME=VALUE     judge with this variable set; may be repeated\n"
    "      --root DIR           judge inside an unpacked image\n"
    "      --loaded-by PROGRAM  the program that a plug-in will be loaded into\n",
    "tree env= root= loaded-by=", false, libs};

const struct verb agent_verb = {"agent", .run = agent};
