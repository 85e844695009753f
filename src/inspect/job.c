#include "inspect/job.h"

#include "fix/job_fix.h"
#include "inspect/subject.h"
#include "launch/file_form.h"
#include "launch/probe.h"
#include "system/host.h"

enum { SEARCH_SECONDS = 2 };

static struct sighting look_here(struct arena *arena, const struct subject *subject)
{
    struct mender mender = {subject->store, subject->files, subject->environment,
                            .seconds_left = SEARCH_SECONDS};
    return (struct sighting){host_name(arena),
                             .loading = subject_diagnose(arena, subject, &mender)};
}

// The launcher, or the first word that a marked command really runs, is a program too.
static bool starter_is_broken(const struct probe *probe, struct subject subject,
                              struct survey *survey)
{
    const struct launch_line *line = probe->line;
    subject.command = line->front;
    subject.searches_directory = false;
    if (!line->launcher)
        subject.command.words = strings_range(line->segments.items[0].outer, 0, 1);
    struct sighting sighting = look_here(probe->arena, &subject);
    if (!faults_count_fatal(sighting.loading->faults))
        return false;
    *survey = (struct survey){.local_host = survey->local_host};
    vec_push(probe->arena, &survey->sightings, sighting);
    return true;
}

static bool has_sound_local_rank(const struct survey *survey)
{
    vec_each (sighting, survey->sightings)
        if (text_equal(sighting->host, survey->local_host) &&
            !faults_count_fatal(sighting->loading->faults))
            return true;
    return false;
}

static void look_at_home(const struct probe *probe, struct subject subject, struct survey *survey)
{
    struct arena *arena = probe->arena;
    const struct segment *first = probe->line->segments.items;
    const char *directory = segment_value(first, ROLE_DIRECTORY);
    subject.files = files_in_directory(arena, probe->line->files, directory ? directory : ".");
    subject.environment = probe->line->environment;
    subject.command = first->command;
    subject.agent = NULL;
    subject.driver = NULL;
    struct sighting home =
        survey_has_faults(survey)
            ? look_here(arena, &subject)
            : (struct sighting){host_name(arena), .loading = subject_inspect(arena, &subject)};
    survey->home = arena_copy(arena, &home, sizeof home);
}

static void name_launcher(const struct launch_line *line, struct survey *survey)
{
    survey->launcher_word =
        line->launcher ? vec_last(line->front.words) : line->segments.items[0].outer.items[0];
    survey->launcher = line->launcher ? line->launcher->name : survey->launcher_word;
}

// The file is the one cause, so what was seen through it is dropped. Returns whether it was.
static bool blame_file(const struct misread_file *file, struct survey *survey)
{
    survey->misread_file = file;
    if (!file || file->may_pass)
        return false;
    *survey = (struct survey){.local_host = survey->local_host, .misread_file = file};
    return true;
}

// Returns whether the job itself was reached.
static bool survey_ranks(const struct probe *probe, const struct subject *subject,
                         struct survey *survey)
{
    const struct launch_line *line = probe->line;
    bool has_wrappers = line->front.words.count > 1;
    if (has_wrappers && starter_is_broken(probe, *subject, survey))
        return false;
    name_launcher(line, survey);
    probe_job(probe, survey);
    if (line->launcher && !survey->misread_file &&
        blame_file(file_form_of_host_files(probe->arena, line, survey->silences.count), survey))
        return false;
    if (!survey->sightings.count)
        return has_wrappers || !starter_is_broken(probe, *subject, survey);
    if (!has_sound_local_rank(survey))
        look_at_home(probe, *subject, survey);
    return true;
}

const char *job_survey(struct arena *arena, const struct job_request *request,
                       struct survey *survey)
{
    struct launch_line line = {0};
    const char *error = line_read(arena, request->files, request->environment, request->command,
                                  request->marks, &line);
    if (blame_file(error || line.misread_app_file ? line.misread_app_file
                                                  : file_form_of_java_arguments(arena, &line),
                   survey))
        return NULL;
    if (error)
        return error;
    bool is_live = files_are_live(request->files);
    const struct probe probe = {
        .arena = arena,
        .line = &line,
        .agent = is_live ? host_own_path(arena) : NULL,
        .launch_variables = places_variables(arena, line.environment),

        .lists_hidden = request->wants_tree,
        .deadline = host_clock() + request->timeout,
    };
    const struct subject subject = {
        .store = store_create(arena),
        .files = request->files,
        .environment = request->environment,
        .command = line.segments.items[0].command,
        .lists_hidden = request->wants_tree,
        .searches_directory = line.launcher && line.launcher->searches_directory,
        .has_shell_fallback = true,
        .is_typed_in_shell = true,
        .agent = probe.agent,
        .driver = is_live ? ARENA_NEW(arena, struct driver_answers, arena, probe.deadline) : NULL,
        .deadline = probe.deadline,
    };
    survey->timeout = request->timeout;
    survey->local_host = host_name(arena);
    survey->may_oversubscribe = line_has_option(&line, "oversubscribe overcommit O");
    bool spares_allocation = line_needs_allocation(&line) && !request->may_allocate;
    bool may_launch = line_needs_probe(&line) && !spares_allocation;
    if (spares_allocation) {
        gaps_add(arena, &survey->gaps, "the job's own hosts",
                 "this is not an allocation, so only this host was checked; use salloc or a batch "
                 "script, or give --allocate");
        survey->is_unjudged = true;
    }
    if (!may_launch)
        vec_push(arena, &survey->sightings, look_here(arena, &subject));
    else if (!probe.agent)
        return is_live ? "cannot find jobdoctor's own file, because /proc is not mounted"
                       : "--root cannot be combined with a launcher; check the application alone";
    else if (!survey_ranks(&probe, &subject, survey))
        return NULL;
    job_fix_find(&(struct job_fixer){&probe, may_launch, request->reveals, request->appraise},
                 survey);
    return NULL;
}

void job_complete_survey(struct arena *arena, const struct job_request *request, bool has_failed,
                         struct survey *survey)
{
    struct launch_line line;
    survey->local_host = host_name(arena);
    if (line_read(arena, request->files, request->environment, request->command, request->marks,
                  &line))
        return;
    const struct probe probe = {arena, &line};
    const struct subject subject = {store_create(arena),
                                    request->files,
                                    request->environment,
                                    .searches_directory =
                                        line.launcher && line.launcher->searches_directory,
                                    .has_shell_fallback = true,
                                    .is_typed_in_shell = true};
    if (line_needs_probe(&line)) {
        name_launcher(&line, survey);
        if (has_failed && !survey->sightings.count && starter_is_broken(&probe, subject, survey))
            return;
        if (survey_has_faults(survey) && !has_sound_local_rank(survey))
            look_at_home(&probe, subject, survey);
    }
    job_fix_find(&(struct job_fixer){&probe, false, request->reveals, request->appraise}, survey);
}
