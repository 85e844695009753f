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

static const char *change_launcher(struct arena *arena, const struct survey *survey,
                                   const struct wish *wish, int way, struct launch_line *line)
{
    const struct mpi_library *mpi = wish->mpi;
    if (line->launcher->family == LAUNCHER_SLURM && !way--) {
        const char *word = strings_contain(mpi->protocols, "pmi") ? "--mpi=pmi2" : "--mpi=pmix";
        line_drop_options(line, ROLE_PROTOCOL);
        segment_add_option(arena, line->launcher, line->segments.items, STRINGS(word));
        return text_format(arena, "give srun %s", word);
    }
    if ((size_t)way >= mpi->launchers.count || line_needs_allocation(line) ||
        !line_translate(arena, line, mpi->launchers.items[way], survey->sightings))
        return NULL;
    return text_format(arena, "use %s's own launcher", mpi_family_name(mpi->family));
}

static const char *unbind(struct arena *arena, const struct wish *wish, struct launch_line *line)
{
    const struct launcher *launcher = line->launcher;
    line_drop_options(line, ROLE_BINDING);
    if (launcher == &intel_launcher)
        segment_add_option(arena, launcher, line->segments.items,
                           STRINGS("-genv", "I_MPI_PIN", "0"));
    else if (launcher->family != LAUNCHER_SLURM)
        segment_add_option(
            arena, launcher, line->segments.items,
            STRINGS(launcher->family == LAUNCHER_HYDRA ? "-bind-to" : "--bind-to", "none"));
    else
        segment_add_option(arena, launcher, line->segments.items, STRINGS("--cpu-bind=none"));
    if (launcher->family == LAUNCHER_SLURM && wish->value)
        vec_push(arena, &line->segments.items[0].options,
                 option_read(arena, launcher,
                             STRINGS(text_format(arena, "--cpus-per-task=%s", wish->value))));
    return "do not bind the ranks";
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
    if (wish->mpi->family == MPI_MPICH) {
        set_everywhere(arena, line, "UCX_NET_DEVICES", wish->value);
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
        segment_add_option(arena, line->launcher, line->segments.items,
                           STRINGS("--prefix", prefix));
        return "tell the other hosts where Open MPI is";
    }
    const char *agent = text_format(arena, "env LD_LIBRARY_PATH=%s %s/bin/%s",
                                    shell_quote(arena, libraries), prefix, wish->value);
    segment_add_option(arena, line->launcher, line->segments.items,
                       STRINGS("--launch-agent", agent));
    return text_format(arena, "give %s your LD_LIBRARY_PATH", wish->value);
}

const char *grant_wish(struct arena *arena, const struct survey *survey, const struct wish *wish,
                       int way, struct launch_line *line)
{
    if (wish->edits.count)
        return way <= REWRITE_ENV ? apply_edits(arena, survey, wish, (enum rewrite_style)way, line)
                                  : NULL;
    if (!line->launcher)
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
    case WISH_OWN_LIMITS:
        if (way || line->launcher->family != LAUNCHER_SLURM)
            return NULL;
        vec_push(arena, &line->segments.items[0].options,
                 option_read(arena, line->launcher, STRINGS("--propagate=NONE")));
        return "keep this host's limits from the ranks";
    default:
        return NULL;
    }
}
