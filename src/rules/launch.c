// Hosts that do not answer, launches that fail, and working directories that are absent.
#include "base/path.h"
#include "base/shell.h"
#include "rules/review.h"
#include "rules/rules.h"

// Open MPI frames its messages in dashes; Hydra adds a trace after the first lines.
static strings launcher_words(struct arena *arena, const struct survey *survey, strings output,
                              size_t most)
{
    const char *own_name = text_format(arena, "%s: ", path_name(survey->launcher_word));
    strings lines = {0};
    vec_each (line, output) {
        const char *text = text_trim(arena, *line);
        if (text[strspn(text, "-=*")] && lines.count < most)
            strings_addf(arena, &lines, "%s: %s", survey->launcher_word,
                         text_after(text, own_name) ? text + strlen(own_name) : text);
    }
    return lines;
}

// The launcher's daemon, if the output says that it could not start; and the line that says so.
static const char *missing_daemon(const struct silence *silence, const char **complaint)
{
    static const char *const daemons[] = {"orted", "prted", "hydra_pmi_proxy",
                                          "hydra_bstrap_proxy"};
    vec_each (line, silence->output) {
        if (!strstr(*line, "not found") && !strstr(*line, "No such file"))
            continue;
        for (size_t i = 0; i < COUNT_OF(daemons); i++) {
            const char *name = strstr(*line, daemons[i]);
            if (name && name[strlen(daemons[i])] == ':') {
                *complaint = *line;
                return daemons[i];
            }
        }
    }
    return NULL;
}

void rules_daemon(struct review *review)
{
    struct draft draft = {0};
    const char *daemon = NULL, *complaint;
    vec_each (silence, review->survey->silences) {
        const char *own = silence->host ? missing_daemon(silence, &complaint) : NULL;
        if (own) {
            daemon = own;
            DRAFT_ADD(review, &draft, &(struct sighting){.host = silence->host}, "%s",
                      text_trim(review->arena, complaint));
        }
    }
    if (!daemon)
        return;
    struct finding *finding =
        review_report(review, &draft, CODE_LAUNCHER_DAEMON_MISSING, SEVERITY_ERROR,
                      text_format(review->arena, "%s cannot start its daemon, %s,",
                                  review->survey->launcher_word, daemon));
    vec_push(review->arena, &finding->evidence,
             "options that pass variables reach only the application, not the daemon");
    review_wish(review, finding, (struct wish){WISH_DAEMON, daemon},
                "install the same MPI at the same place there, or set its paths in that host's "
                "shell start-up file");
}

static const char *advise_on_silence(struct arena *arena, const struct survey *survey,
                                     const char *host)
{
    if (text_equal(survey->launcher, "Slurm"))
        return text_format(arena,
                           "see what `sinfo -l -n %s` says, or leave the host out with --exclude",
                           shell_quote(arena, host));
    return text_format(arena,
                       "see whether `ssh %s true` returns at once and without a prompt, or "
                       "leave the host out",
                       shell_quote(arena, host));
}

static void report_silent_hosts(struct arena *arena, const struct survey *survey, bool timed_out,
                                struct report *report)
{
    struct audience audience = {0};
    struct testimony testimony = {0};
    vec_each (silence, survey->silences) {
        if (!silence->host || silence->timed_out != timed_out ||
            missing_daemon(silence, &(const char *){NULL}))
            continue;
        const struct sighting host = {.host = silence->host};
        audience_add(arena, &audience, &host);
        if (silence->was_alone)
            testimony_add(arena, &testimony, &host, "asked alone, through %s, it %s",
                          survey->launcher_word,
                          timed_out ? "gave no answer either" : "failed too");
        strings said = launcher_words(arena, survey, silence->output, 3);
        vec_each (line, said)
            testimony_add(arena, &testimony, &host, "%s", *line);
    }
    if (!audience.hosts.count)
        return;
    const char *where = audience_where(arena, &audience, survey);
    struct finding *finding = report_add(
        arena, report, CODE_HOST_SILENT, SEVERITY_ERROR,
        timed_out
            ? text_format(arena, "nothing answered%s within %g s", where, survey->timeout)
            : text_format(arena, "%s cannot start a process%s", survey->launcher_word, where));
    audience_assign(&audience, finding);
    finding->evidence = testimony_lines(arena, &testimony, &audience);
    vec_add(arena, &finding->fixes, advise_on_silence(arena, survey, finding->hosts.items[0]));
    gaps_add(arena, &report->not_checked, text_format(arena, "the job%s", where), "no answer");
}

static void report_failed_launch(struct arena *arena, const struct survey *survey,
                                 const struct silence *silence, struct report *report)
{
    struct finding *finding =
        report_add(arena, report, CODE_LAUNCH_FAILED, SEVERITY_ERROR,
                   silence->timed_out
                       ? text_format(arena, "%s did not start the job within %g s",
                                     survey->launcher_word, survey->timeout)
                       : text_format(arena, "%s does not start the job", survey->launcher_word));
    finding->evidence = launcher_words(arena, survey, silence->output, 8);
    if (!finding->evidence.count)
        strings_addf(arena, &finding->evidence, "%s gave no message", survey->launcher_word);
    finding->hosts = vec_clone(arena, silence->absent);
    if (silence->absent.count)
        strings_addf(arena, &finding->evidence, "%s answered only when asked alone",
                     audience_names(arena, silence->absent));
    else if (survey->sightings.count && !survey->sightings.items[0].size)
        vec_push(arena, &finding->evidence, "each host answers when it is asked alone");
    else if (survey->sightings.count)
        strings_addf(arena, &finding->evidence, "%zu of %lld ranks answered",
                     survey->sightings.count, (long long)survey->sightings.items[0].size);
    if (!survey->sightings.count)
        gaps_add(arena, &report->not_checked, "the application", "no rank was started");
}

static void report_misread_file(struct arena *arena, const struct survey *survey,
                                struct report *report)
{
    const struct misread_file *file = survey->misread_file;
    struct finding *finding = report_add(
        arena, report, CODE_LAUNCH_FAILED, file->may_pass ? SEVERITY_WARNING : SEVERITY_ERROR,
        text_format(arena, "%s misreads %s, which %s", file->reader, file->path, file->flaw));
    vec_add(arena, &finding->locations, file->path, .line = file->line);
    vec_add(arena, &finding->fixes, text_format(arena, "rewrite the file: %s", file->cure));
    if (!file->may_pass)
        gaps_add(arena, &report->not_checked, "the application", "it would not be started");
}

bool rules_blame_directory(const struct sighting *sighting, const struct fault *fault)
{
    return sighting->directory_error && fault->kind == FAULT_PROGRAM_MISSING && fault->name &&
           fault->name[0] != '/' && strchr(fault->name, '/');
}

static bool directory_is_fatal(const struct sighting *sighting)
{
    vec_each (fault, sighting->loading->faults)
        if (rules_blame_directory(sighting, fault))
            return true;
    return !sighting->directory;
}

static void report_directory(struct arena *arena, const struct survey *survey, const char *wanted,
                             struct report *report)
{
    struct audience audience = {0};
    struct testimony testimony = {0};
    bool is_fatal = false;
    vec_each (sighting, survey->sightings) {
        if (!sighting->directory_error || !text_equal(sighting->wanted_directory, wanted))
            continue;
        audience_add(arena, &audience, sighting);
        is_fatal |= directory_is_fatal(sighting);
        testimony_add(arena, &testimony, sighting, "%s: %s", wanted, sighting->directory_error);
        if (!sighting->directory)
            testimony_add(arena, &testimony, sighting, "%s starts no rank without it",
                          survey->launcher);
        else
            testimony_add(
                arena, &testimony, sighting, "%s silently starts in %s instead%s", survey->launcher,
                sighting->directory,
                directory_is_fatal(sighting)
                    ? text_format(arena, ", where there is no %s", sighting->loading->target)
                    : "");
    }
    struct finding *finding = report_add(
        arena, report, CODE_WORKDIR_MISSING, is_fatal ? SEVERITY_ERROR : SEVERITY_WARNING,
        text_format(arena, "the working directory %s is missing%s", wanted,
                    audience_where(arena, &audience, survey)));
    audience_assign(&audience, finding);
    finding->evidence = testimony_lines(arena, &testimony, &audience);
    vec_add(arena, &finding->fixes,
            "launch from a shared file system, or copy the folder to each host");
    if (is_fatal)
        gaps_add(arena, &report->not_checked,
                 text_format(arena, "the job%s", audience_where(arena, &audience, survey)),
                 "it has no working directory");
}

void rules_launch(struct arena *arena, const struct survey *survey, struct report *report)
{
    if (survey->misread_file)
        report_misread_file(arena, survey, report);
    report_silent_hosts(arena, survey, true, report);
    report_silent_hosts(arena, survey, false, report);
    vec_each (silence, survey->silences)
        if (!silence->host)
            report_failed_launch(arena, survey, silence, report);
    struct map reported = {0};
    vec_each (sighting, survey->sightings)
        if (sighting->directory_error && sighting->wanted_directory &&
            map_mark(arena, &reported, sighting->wanted_directory))
            report_directory(arena, survey, sighting->wanted_directory, report);
}
