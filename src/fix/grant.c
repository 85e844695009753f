#include "fix/grant.h"

#include "base/environment.h"
#include "base/map.h"
#include "base/path.h"
#include "base/shell.h"
#include "fix/wording.h"
#include "launch/rewrite.h"
#include "launch/translate.h"

// One value goes to all the segment's ranks, so it must keep what each of them has now.
static const char *joint_value(struct arena *arena, const struct survey *survey, int64_t segment,
                               const char *name)
{
    strings entries = {0};
    struct map seen = {0};
    vec_each (sighting, survey->sightings) {
        const char *value = environment_get(sighting->loading->variables, name);
        if (sighting->segment != segment || !value || !*value || !map_mark(arena, &seen, value))
            continue;
        strings own = text_fields(arena, value, ":");
        vec_each (entry, own)
            strings_add_new(arena, &entries, *entry);
    }
    return strings_join(arena, entries, ":");
}

static const char *apply_edits(struct arena *arena, const struct survey *survey,
                               const struct wish *wish, enum rewrite_style style,
                               struct launch_line *line)
{
    edits all = {0};
    vec_each (segment, line->segments) {
        int64_t index = segment - line->segments.items;
        edits own = {0};
        strings names = {0};
        vec_each (item, wish->edits)
            if (item->segment == index)
                vec_push(arena, &own, item->edit);
        vec_each (edit, own) {
            segment->command = command_with_edit(arena, segment->command, *edit);
            if (edit_sets_variable(*edit))
                strings_add_new(arena, &names, edit->name);
        }
        vec_each (name, names)
            line_set_variable(
                arena, line, segment, *name,
                variable_after_edits(arena, *name, joint_value(arena, survey, index, *name), own),
                style);
        vec_append(arena, &all, own);
    }
    return wording_of_edits(arena, all);
}

static void add_option(struct arena *arena, struct launch_line *line, strings words)
{
    segment_add_option(arena, line->launcher, line->segments.items, words);
}

// srun takes the last of two options that say the same.
static void add_last_option(struct arena *arena, struct launch_line *line, const char *word)
{
    vec_push(arena, &line->segments.items[0].options,
             option_read(arena, line->launcher, STRINGS(word)));
}

static const char *change_launcher(struct arena *arena, const struct survey *survey,
                                   const struct wish *wish, int way, struct launch_line *line)
{
    const struct mpi_library *mpi = wish->mpi;
    if (line->launcher->family == LAUNCHER_SLURM && !way--) {
        const char *word = strings_contain(mpi->protocols, "pmi") ? "--mpi=pmi2" : "--mpi=pmix";
        line_drop_options(line, ROLE_PROTOCOL);
        add_option(arena, line, STRINGS(word));
        return text_format(arena, "give srun %s", word);
    }
    // Each launcher is tried twice: Open MPI alone refuses more ranks than cores, unless told.
    if ((size_t)way / 2 >= mpi->launchers.count || line_needs_allocation(line) ||
        !line_translate(arena, line, mpi->launchers.items[way / 2], survey->sightings))
        return NULL;
    if (way % 2 && line->launcher->family == LAUNCHER_OPEN_MPI)
        add_option(arena, line, STRINGS("--oversubscribe"));
    return text_format(arena, "use %s's own launcher", mpi_family_name(mpi->family));
}

static const char *unbind(struct arena *arena, const struct wish *wish, struct launch_line *line)
{
    const struct launcher *launcher = line->launcher;
    line_drop_options(line, ROLE_BINDING);
    vec_each (segment, line->segments)
        segment->command = command_without_wrapper(arena, segment->command, "taskset");
    if (!launcher)
        return "do not bind it";
    line->front = command_without_wrapper(arena, line->front, "taskset");
    if (launcher == &intel_launcher)
        add_option(arena, line, STRINGS("-genv", "I_MPI_PIN", "0"));
    else if (launcher->family == LAUNCHER_HYDRA)
        add_option(arena, line, STRINGS("-bind-to", "none"));
    else if (launcher->family == LAUNCHER_OPEN_MPI)
        add_option(arena, line, STRINGS("--bind-to", "none"));
    else
        add_option(arena, line, STRINGS("--cpu-bind=none"));
    if (launcher->family != LAUNCHER_SLURM || !wish->number)
        return "do not bind the ranks";
    add_last_option(arena, line,
                    text_format(arena, "--cpus-per-task=%lld", (long long)wish->number));
    return "give each rank a processor for each thread";
}

// First with as many ranks as before, in case other hosts have room; then with fewer.
static const char *spread(struct arena *arena, const struct survey *survey, const struct wish *wish,
                          int way, struct launch_line *line)
{
    // A fix for something else must not make the job smaller on the side.
    if (line->segments.count > 1 || way > (survey->granted ? 0 : 1))
        return NULL;
    const char *most = text_format(arena, "%lld", (long long)wish->number);
    struct map hosts = {0};
    size_t room = 0;
    vec_each (sighting, survey->sightings)
        room += map_mark(arena, &hosts, sighting->host) ? (size_t)wish->number : 0;
    size_t ranks = way && room < survey->sightings.count ? room : survey->sightings.count;
    line_drop_options(line, ROLE_COUNT);
    add_option(arena, line, STRINGS("-n", text_format(arena, "%zu", ranks)));
    if (line->launcher->family == LAUNCHER_SLURM) {
        add_last_option(arena, line, text_format(arena, "--ntasks-per-node=%s", most));
    } else {
        line_drop_named(arena, line, "map-by N npernode npersocket ppr ppn perhost grr");
        add_option(arena, line,
                   line->launcher->family == LAUNCHER_HYDRA
                       ? STRINGS("-ppn", most)
                       : STRINGS("--map-by", text_format(arena, "ppr:%s:node", most)));
    }
    return text_format(
        arena, "put at most %s rank%s on a host%s", most, text_plural((size_t)wish->number),
        ranks < survey->sightings.count
            ? text_format(arena, ", which leaves %zu of the %zu", ranks, survey->sightings.count)
            : "");
}

// Only srun has an option for it everywhere, so the others get a shell in front of each rank.
static const char *deal_cards(struct arena *arena, const struct wish *wish,
                              struct launch_line *line)
{
    if (line->launcher->family == LAUNCHER_SLURM) {
        line_drop_named(arena, line, "gpu-bind");
        add_option(arena, line, STRINGS("--gpu-bind=single:1"));
    }
    vec_each (segment, line->segments) {
        segment_drop_variable(arena, segment, "CUDA_VISIBLE_DEVICES");
        if (line->launcher->family == LAUNCHER_SLURM)
            continue;
        segment->outer = vec_clone(arena, segment->outer);
        vec_append(
            arena, &segment->outer,
            STRINGS("sh", "-c",
                    text_format(arena, "CUDA_VISIBLE_DEVICES=$((%s %% %lld)) exec \"$@\"",
                                line->launcher->local_rank_variable, (long long)wish->number),
                    "sh"));
    }
    return "give the ranks of a host a card each, in turn";
}

static void set_everywhere(struct arena *arena, struct launch_line *line, const char *name,
                           const char *value)
{
    vec_each (segment, line->segments)
        line_set_variable(arena, line, segment, name, value, REWRITE_OPTION);
}

static const char *choose_network(struct arena *arena, const struct wish *wish,
                                  struct launch_line *line)
{
    if (interface_variable_of(wish->mpi->family)) {
        set_everywhere(arena, line, interface_variable_of(wish->mpi->family), wish->value);
    } else if (line->launcher->family == LAUNCHER_OPEN_MPI) {
        line_drop_parameter(line, "btl_tcp_if_exclude");
        line_set_parameter(arena, line, "btl_tcp_if_include", wish->value);
    } else {
        set_everywhere(arena, line, "OMPI_MCA_btl_tcp_if_include", wish->value);
    }
    return text_format(arena, "use only %s, which every host shares", wish->value);
}

// -x reaches only the application, so the daemon needs options of its own.
static const char *find_daemon(struct arena *arena, const struct wish *wish, int way,
                               struct launch_line *line)
{
    const char *real = files_real_path(arena, line->files, line->launcher_path);
    const char *prefix = real ? path_directory(arena, path_directory(arena, real)) : NULL;
    const char *libraries = environment_get(line->environment, "LD_LIBRARY_PATH");
    if (line->launcher->family != LAUNCHER_OPEN_MPI || !prefix || way > 1 || (way && !libraries))
        return NULL;
    if (!way) {
        add_option(arena, line, STRINGS("--prefix", prefix));
        return "tell the other hosts where Open MPI is";
    }
    const char *agent = text_format(arena, "env LD_LIBRARY_PATH=%s %s/bin/%s",
                                    shell_quote(arena, libraries), prefix, wish->value);
    add_option(arena, line, STRINGS("--launch-agent", agent));
    return text_format(arena, "give %s your LD_LIBRARY_PATH", wish->value);
}

const char *grant_wish(struct arena *arena, const struct survey *survey, const struct wish *wish,
                       int way, struct launch_line *line)
{
    if (wish->edits.count)
        return way <= REWRITE_ENV ? apply_edits(arena, survey, wish, (enum rewrite_style)way, line)
                                  : NULL;
    if (!line->launcher && wish->kind != WISH_UNBIND)
        return NULL;
    switch (wish->kind) {
    case WISH_LAUNCHER:
        return change_launcher(arena, survey, wish, way, line);
    case WISH_DAEMON:
        return find_daemon(arena, wish, way, line);
    case WISH_NETWORK:
        return way ? NULL : choose_network(arena, wish, line);
    case WISH_UNBIND:
        return way ? NULL : unbind(arena, wish, line);
    case WISH_OWN_CARDS:
        return way ? NULL : deal_cards(arena, wish, line);
    case WISH_SPREAD:
        return spread(arena, survey, wish, way, line);
    case WISH_OWN_LIMITS:
        if (way || line->launcher->family != LAUNCHER_SLURM)
            return NULL;
        add_last_option(arena, line, "--propagate=NONE");
        return "keep this host's limits from the ranks";
    default:
        return NULL;
    }
}
