#include "base/environment.h"
#include "cli/deliver.h"
#include "inspect/agent.h"
#include "inspect/job.h"
#include "inspect/targets.h"
#include "rules/rules.h"
#include "system/host.h"
#include "system/output.h"

static enum status refuse(const char *message)
{
    output_complain("%s", message);
    return STATUS_USAGE;
}

static void survey_libs(struct arena *arena, const struct options *options,
                        const struct files *files, struct survey *survey)
{
    struct targets_request request = {files, host_environment(), options->operands,
                                      options->wants_tree};
    vec_each (assignment, options->assignments)
        request.environment = environment_assign(arena, request.environment, *assignment);
    targets_survey(arena, &request, survey);
}

static const char *survey_check(struct arena *arena, const struct options *options,
                                const struct files *files, struct survey *survey)
{
    struct command command = {vec_clone(arena, options->assignments), options->operands};
    // `jobdoctor NAME=VALUE ./app` is the user's own line with one word in front.
    while (command.words.count > 1 && assignment_name(arena, command.words.items[0])) {
        command.assignments =
            environment_assign(arena, command.assignments, command.words.items[0]);
        command.words = strings_range(command.words, 1, command.words.count);
    }
    const struct job_request request = {files,
                                        host_environment(),
                                        command,
                                        options->marks,
                                        options->timeout,
                                        options->wants_tree,
                                        deliver_is_fleeting(options)};
    return job_survey(arena, &request, survey);
}

static enum status diagnose(struct arena *arena, const struct options *options)
{
    double start = host_clock();
    struct files *files = files_live(arena);
    int error = options->root ? files_rooted(arena, options->root, &files) : 0;
    if (error)
        return refuse(text_format(arena, "--root %s: %s", options->root, files_error_text(error)));
    struct survey survey = {0};
    const char *refusal = NULL;
    if (options->action == ACTION_LIBS)
        survey_libs(arena, options, files, &survey);
    else
        refusal = survey_check(arena, options, files, &survey);
    if (refusal)
        return refuse(refusal);
    struct report report = rules_judge(arena, &survey, options->wants_tree);
    report.seconds = host_clock() - start;
    return deliver_report(arena, options, &report);
}

static enum status show(struct arena *arena, const struct options *options)
{
    const char *path = options->operands.items[0];
    struct bytes json;
    struct report report = {0};
    int error = files_map(arena, files_live(arena), path, &json);
    const char *why = error ? files_error_text(error) : report_from_json(arena, json, &report);
    if (why)
        return refuse(text_format(arena, "cannot read the report %s: %s", path, why));
    return deliver_report(arena, options, &report);
}

static enum status explain(struct arena *arena, strings operands)
{
    text_buffer text = {0};
    const struct code_entry *entry = operands.count ? code_named(operands.items[0]) : NULL;
    if (operands.count && !entry)
        return refuse(text_format(arena, "there is no code \"%s\"; `jobdoctor explain` lists them",
                                  operands.items[0]));
    if (entry)
        text_print(arena, &text, "%s: %s\n\n%s\n", entry->name, entry->title, entry->page);
    for (int code = 0; !entry && code < CODE_COUNT; code++)
        text_print(arena, &text, "%-26s%s\n", code_entries[code].name, code_entries[code].title);
    return deliver_text(text_finish(text));
}

static enum status act(struct arena *arena, const struct options *options)
{
    switch (options->action) {
    case ACTION_HELP:
        return deliver_text(options_help);
    case ACTION_VERSION:
        return deliver_text("jobdoctor " JOBDOCTOR_VERSION " (" JOBDOCTOR_LINKING ")\n"
                            "loaders: glibc and musl, on x86-64, i386, aarch64 and ppc64le\n"
                            "launchers: Open MPI, MPICH\n");
    case ACTION_EXPLAIN:
        return explain(arena, options->operands);
    case ACTION_SHOW:
        return show(arena, options);
    case ACTION_AGENT: // with no errand, it is the harmless program that wrappers are tried on
        return !options->operands.count || agent_run(arena, options->operands.items[0])
                   ? STATUS_OK
                   : refuse("agent is for jobdoctor's own use, and its errand is damaged");
    default:
        return diagnose(arena, options);
    }
}

int main(int count, char **words)
{
    struct arena *arena = arena_create();
    struct options options;
    output_prepare();
    const char *error =
        options_read(arena, (strings){(const char **)words, (size_t)count, 0}, &options);
    enum status status = error ? refuse(text_format(arena, "%s (see jobdoctor --help)", error))
                               : act(arena, &options);
    // Exiting frees everything at once, which is faster than unmapping each library.
#ifdef __SANITIZE_ADDRESS__
    arena_destroy(arena);
#endif
    return (int)status;
}
