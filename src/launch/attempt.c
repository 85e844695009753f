#include "launch/attempt.h"

#include "base/environment.h"
#include "launch/errand.h"
#include "launch/shipping.h"
#include "system/host.h"
#include "system/search_path.h"

// A launcher that cannot enter the directory starts nothing, so the agent tries it instead.
static bool agent_enters_directory(const struct probe *probe, const struct segment *segment)
{
    return !segment->outer.count && probe->line->launcher->directory_option &&
           (segment_value(segment, ROLE_DIRECTORY) || !probe->line->launcher->tolerates_directory);
}

static bool keeps_option(enum option_role role, bool is_lone, bool enters_directory)
{
    if (role != ROLE_OTHER && role <= ROLE_PLACEMENT)
        return !is_lone;
    return role != ROLE_OUTPUT && !(role == ROLE_DIRECTORY && enters_directory);
}

static void add_segment(const struct probe *probe, const char *token, size_t index, bool is_lone,
                        strings *words)
{
    struct arena *arena = probe->arena;
    const struct launcher *launcher = probe->line->launcher;
    const struct segment *segment = &probe->line->segments.items[index];
    const struct errand errand = {
        .token = token,
        .segment = (int64_t)index,
        .assignments = segment->command.assignments,
        .words = segment->command.words,
        .launch_variables = probe->launch_variables,
        .directory = launcher ? segment_directory(arena, probe->line, segment) : NULL,
        .enters_directory = is_lone && agent_enters_directory(probe, segment),
        .search_path = segment_value(segment, ROLE_SEARCH_PATH),
        .searches_directory = launcher && launcher->searches_directory && !segment->outer.count,
        .has_shell_fallback = !launcher || launcher->has_shell_fallback || segment->outer.count,
        .launcher = launcher ? launcher->name : NULL,

        .lists_hidden = probe->lists_hidden,
        .measures_gpus = probe->measures_gpus,
        .seconds = probe->deadline - host_clock(),
    };
    if (is_lone)
        vec_append(arena, words, STRINGS("-n", "1"));
    if (is_lone && launcher->family == LAUNCHER_SLURM)
        vec_push(arena, words, "-N1");
    if (launcher && errand.enters_directory)
        vec_append(arena, words, STRINGS(launcher->directory_option, "/"));
    vec_each (option, segment->options)
        // Open MPI 5 would look for the agent itself under --path.
        if (keeps_option(option->spec->role, is_lone, errand.enters_directory) &&
            (option->spec->role != ROLE_SEARCH_PATH || segment->outer.count))
            vec_append(arena, words, option->words);
    vec_append(arena, words, segment->outer);
    vec_append(arena, words, probe->unpacker.count ? probe->unpacker : STRINGS(probe->agent));
    vec_append(arena, words, STRINGS("agent", errand_encode(arena, &errand)));
}

static const char *new_token(struct arena *arena)
{
    return text_format(arena, "%08x", host_unique_number());
}

static strings environment_for(struct arena *arena, const struct launch_line *line)
{
    if (!line->launcher || line->launcher->family != LAUNCHER_SLURM)
        return line->environment;
    // As with the options: the job's own output files must not be touched.
    strings environment = {0};
    vec_each (assignment, line->environment)
        if (!text_matches(*assignment, "SLURM_STD*MODE=* SRUN_OUTPUT=* SRUN_ERROR=* SRUN_INPUT=* "
                                       "SLURM_LABELIO=* SLURM_PROLOG=* SLURM_*EPILOG=*"))
            vec_push(arena, &environment, *assignment);
    // A probe takes no real share of the allocation, so it need not wait for other steps.
    return environment_with(arena, environment, "SLURM_OVERLAP", "1");
}

static struct attempt *start(const struct probe *probe, struct children *group, strings words,
                             const char *token, const char *host)
{
    struct arena *arena = probe->arena;
    const struct launch_line *line = probe->line;
    // Open MPI behaves differently when it is called by its full path, so the word stays as it is.
    const char *path = search_path_find(arena, line->files,
                                        environment_get(line->environment, "PATH"), words.items[0]);
    struct child *child =
        children_start(group, path ? path : words.items[0], words, environment_for(arena, line),
                       files_absolute(arena, line->files, ""));
    return ARENA_NEW(arena, struct attempt, host, child, {token, &sighting_record});
}

struct attempt *attempt_whole_job(const struct probe *probe, struct children *group)
{
    const char *token = new_token(probe->arena);
    strings words = vec_clone(probe->arena, probe->line->start_words);
    for (size_t index = 0; index < probe->line->segments.count; index++) {
        if (index)
            vec_push(probe->arena, &words, ":");
        add_segment(probe, token, index, false, &words);
    }
    return start(probe, group, words, token, NULL);
}

// Options for the whole job, such as the remote shell, may stand in a segment that is left out.
static void add_global_options(const struct probe *probe, numbers segments, strings *words)
{
    const struct launch_line *line = probe->line;
    vec_each (segment, line->segments) {
        bool is_left_out = true;
        vec_each (index, segments)
            is_left_out &= *index != segment - line->segments.items;
        vec_each (option, segment->options)
            if (is_left_out && !option->spec->is_local &&
                keeps_option(option->spec->role, true, false))
                vec_append(probe->arena, words, option->words);
    }
}

struct attempt *attempt_one_host(const struct probe *probe, struct children *group,
                                 const char *host, numbers segments)
{
    struct arena *arena = probe->arena;
    const struct launcher *launcher = probe->line->launcher;
    const char *token = new_token(arena);
    strings words = vec_clone(arena, probe->line->start_words);
    add_global_options(probe, segments, &words);
    vec_each (index, segments) {
        if (index != segments.items)
            vec_push(arena, &words, ":");
        if (index == segments.items ||
            launcher_option(launcher, launcher->host_option + 1)->is_local)
            vec_append(arena, &words,
                       STRINGS(launcher->host_option,
                               segments.count > 1
                                   ? text_format(arena, "%s:%zu", host, segments.count)
                                   : host));
        add_segment(probe, token, (size_t)*index, true, &words);
    }
    return start(probe, group, words, token, host);
}

void attempt_read(const struct probe *probe, struct attempt *attempt)
{
    size_t said = attempt->answers.other_output.count;
    for (int stream = 1; stream >= 0; stream--)
        answers_read(probe->arena, &attempt->answers, &attempt->child->output[stream],
                     attempt->child->has_ended);
    if (attempt->answers.other_output.count > said)
        attempt->lacks_agent =
            shipping_is_needed(probe->arena, attempt->answers.other_output, probe->agent);
    while (attempt->sightings.count < attempt->answers.records.count)
        vec_push(probe->arena, &attempt->sightings,
                 *(struct sighting *)attempt->answers.records.items[attempt->sightings.count]);
}

bool attempt_is_complete(struct arena *arena, const struct attempt *attempt)
{
    const sightings answered = attempt->sightings;
    if (!answered.count || attempt->answers.garbled)
        return false;
    int64_t size = answered.items[0].size;
    // With no rank count to go by, only a clean exit says that no more answers will come.
    if (size <= 0)
        return attempt->child->has_ended && attempt->child->status == 0;
    if (answered.count < (size_t)size)
        return false;
    bool *is_seen = arena_alloc(arena, (size_t)size);
    int64_t distinct = 0;
    vec_each (sighting, answered) {
        if (sighting->rank >= 0 && sighting->rank < size && !is_seen[sighting->rank]) {
            is_seen[sighting->rank] = true;
            distinct++;
        }
    }
    return distinct == size;
}

sightings attempt_sightings(struct arena *arena, const struct attempt *attempt)
{
    struct map by_key = {0};
    sightings whole = {0};
    vec_each (sighting, attempt->sightings)
        if (sighting->loading)
            *map_slot(arena, &by_key, sighting->key) = sighting;
    vec_reserve(arena, &whole, attempt->sightings.count);
    vec_each (sighting, attempt->sightings) {
        const struct sighting *reporter = map_get(&by_key, sighting->key);
        if (!reporter)
            continue;
        struct sighting *copy = vec_push(arena, &whole, *sighting);
        copy->loading = reporter->loading;
        copy->setting = reporter->setting;
    }
    return whole;
}
