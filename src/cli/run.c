// `run`, and the agent that it puts in front of each rank.
#include "cli/deliver.h"
#include "cli/verbs.h"
#include "facts/run_saved.h"
#include "inspect/job.h"
#include "inspect/run_agent.h"
#include "inspect/run_cures.h"
#include "inspect/run_job.h"
#include "inspect/run_places.h"
#include "inspect/run_recheck.h"
#include "rules/mpi_waits.h"
#include "rules/rules.h"
#include "rules/run_loading.h"
#include "rules/run_rules.h"
#include "system/host.h"

enum { DEFAULT_TIMEOUT = 120, RECHECK_TIMEOUT = 20 };

static int run(struct arena *arena, const struct options *options)
{
    const double start = host_clock();
    const char *errand_word = options_value(arena, options, "as-agent");
    const char *filter = options_value(arena, options, "messages");
    struct run_errand errand = {0};
    if (!options->operands.count)
        return deliver_refusal("name a command to run (see jobdoctor --help)");
    if (errand_word && !run_errand_decode(arena, errand_word, &errand))
        return deliver_refusal("--as-agent is for jobdoctor's own use, and its errand is damaged");
    if (errand_word)
        run_agent_become(arena, &errand, options->operands);

    const struct run_request request = {
        .command = command_as_typed(arena, (strings){0}, options->operands),
        .marks = options_values(arena, options, "app"),
        .filter = filter ? arena_alloc(arena, sizeof *request.filter) : NULL,
        .checks_gpus = options_value(arena, options, "check-gpu"),
        .timeout = options->timeout ? options->timeout : DEFAULT_TIMEOUT,
        .find_stuck = mpi_waits_find_stuck,
    };
    struct run_facts facts = {0};
    const char *refusal = filter ? message_filter_read(arena, filter, request.filter) : NULL;
    if (refusal || (refusal = run_job(arena, &request, &facts)))
        return deliver_refusal("%s", refusal);
    run_places_resolve(arena, &facts);
    const char *facts_file = options_value(arena, options, "save-facts");
    const int error =
        facts_file ? output_save(arena, facts_file, run_facts_to_json(arena, &facts)) : 0;
    if (error)
        output_complain("cannot write %s: %s", facts_file, strerror(error));
    facts.survey = run_loading_survey(arena, &facts);
    const struct job_request job = {files_live(arena),
                                    host_environment(),
                                    request.command,
                                    request.marks,
                                    .timeout = RECHECK_TIMEOUT,
                                    .appraise = rules_appraise,
                                    .reveals = deliver_is_fleeting(options, STREAM_ERROR)};
    job_complete_survey(arena, &job, facts.status, facts.survey);
    run_recheck(arena, &job, &facts);
    facts.cures = run_cures_spell(arena, &job, &facts);
    struct report report = run_rules_judge(arena, &facts);
    report.seconds = host_clock() - start;
    return deliver_report(arena, options, &report, STREAM_ERROR);
}

const struct verb run_verb = {
    "run",
    "  jobdoctor run [OPTIONS] [--] COMMAND...\n"
    "      Run it, and say why it failed or was slow: the machine, the launch or the application.\n"
    "      The report goes to standard error.\n"
    "      --check-gpu          afterwards, benchmark the cards that the job used\n"
    "      --messages [FILTER]  list what was sent beside what arrived; FILTER is any of\n"
    "                           from=RANK,to=RANK,rank=RANK,tag=TAG,limit=COUNT\n"
    "      --app WORD           mark the application, behind a launcher that is not known\n",
    "check-gpu messages? app= save-facts= as-agent=", true, run};
