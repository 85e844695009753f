#include "inspect/gpu_survey.h"

#include "inspect/gpu_errand.h"
#include "inspect/gpu_probe.h"
#include "launch/probe.h"
#include "system/host.h"

#include <math.h>

// Far more than a sound card needs. A driver that hangs is caught sooner, by the plan's patience.
enum { SECONDS_PER_CARD = 30, SUITE_SECONDS_PER_CARD = 300 };

#define PLACEHOLDER "jobdoctor-gpu"

// Wrappers such as `env` and `numactl` are kept, as they decide what a rank sees. An application
// that was left on the line is dropped, and never started.
static const char *read_launch(struct arena *arena, const struct gpu_request *request,
                               struct launch_line *line)
{
    strings words = vec_clone(arena, request->launch);
    vec_push(arena, &words, PLACEHOLDER);
    const char *error =
        line_read(arena, files_live(arena), host_environment(),
                  command_as_typed(arena, (strings){0}, words), request->marks, line);
    if (error)
        return error;
    if (!line_needs_probe(line))
        return text_format(arena,
                           "gpu takes a launcher, as in `jobdoctor gpu -- mpirun -H n1,n2`, and "
                           "\"%s\" starts none that is installed and known",
                           strings_join(arena, strings_range(request->launch, 0, 1), ""));
    vec_each (segment, line->segments) {
        size_t at = 0;
        if (!segment->outer.count && !command_find_application(arena, &segment->command.words, &at))
            segment->outer = strings_range(segment->command.words, 0, at);
    }
    return NULL;
}

static void launch(struct arena *arena, struct launch_line *line, const struct gpu_plan *plan,
                   double seconds, struct survey *survey)
{
    const char *word =
        line->launcher ? vec_last(line->front.words) : line->segments.items[0].outer.items[0];
    *survey = (struct survey){line->launcher ? line->launcher->name : word, word, host_name(arena),
                              seconds};
    vec_each (segment, line->segments)
        segment->command.words = gpu_errand_words(arena, plan);
    probe_job(&(struct probe){arena, line, host_own_path(arena), .measures_gpus = true,
                              .deadline = host_clock() + seconds},
              survey);
    vec_each (sighting, survey->sightings) {
        if (!sighting->gpu)
            sighting->gpu =
                gpu_probe_absent(arena, PROBE_MISSING, "its jobdoctor is of another version");
        // Where the ranks start has no bearing on the cards, so long as they do.
        if (sighting->directory)
            sighting->directory_error = NULL;
    }
}

// Of the cards that can be measured, the most that any one host has.
static size_t count_most_cards(struct arena *arena, const struct survey *survey)
{
    struct map by_host = {0};
    size_t most = 0;
    vec_each (sighting, survey->sightings) {
        strings **cards = (strings **)map_slot(arena, &by_host, sighting->host);
        if (!*cards)
            *cards = arena_alloc(arena, sizeof **cards);
        vec_each (card, sighting->gpu->driver->cards)
            strings_add_new(arena, *cards, card->identity);
        if (sighting->gpu->has_kernels && (*cards)->count > most)
            most = (*cards)->count;
    }
    return most;
}

static void show_step(const struct gpu_request *request, const char *step)
{
    if (request->show_step)
        request->show_step(step);
}

// A quick first launch finds dead hosts within the user's time limit, and says how long the second,
// which measures, may take.
static const char *survey_hosts(struct arena *arena, const struct gpu_request *request,
                                struct survey *survey)
{
    const struct gpu_plan *plan = &request->plan;
    struct launch_line line;
    const char *error = read_launch(arena, request, &line);
    if (error)
        return error;
    if (!host_own_path(arena))
        return "cannot find jobdoctor's own file, because /proc is not mounted";
    show_step(request, "asking every host for its cards");
    launch(arena, &line, &(struct gpu_plan){.workloads = plan->workloads}, plan->patience, survey);
    size_t cards = count_most_cards(arena, survey);
    if (!cards || survey->silences.count)
        return NULL;
    double work = (double)cards * (plan->runs_suite ? SUITE_SECONDS_PER_CARD : SECONDS_PER_CARD);
    show_step(request, text_format(arena, "measuring up to %zu card%s on each host", cards,
                                   text_plural(cards)));
    launch(arena, &line, plan, 2.5 * (plan->patience + work + plan->stress_seconds), survey);
    return NULL;
}

const char *gpu_survey(struct arena *arena, const struct gpu_request *request,
                       struct survey *survey)
{
    const char *error = NULL;
    if (request->launch.count)
        error = survey_hosts(arena, request, survey);
    else
        vec_add(arena, &survey->sightings, host_name(arena), .key = "",
                .gpu = gpu_probe_run(arena, &request->plan, host_environment(), INFINITY,
                                     request->show_step));
    vec_each (sighting, survey->sightings)
        error = error ? error : sighting->gpu->refusal;
    return error;
}
