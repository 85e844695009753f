#include "launch/translate.h"

#include "base/environment.h"
#include "base/map.h"
#include "launch/hosts.h"
#include "launch/rewrite.h"
#include "system/machine.h"

// "n1:2,n2:2", in the order of the ranks. A negative segment stands for all of them.
static const char *list_slots(struct arena *arena, sightings seen, int64_t segment, size_t *total,
                              size_t *most)
{
    const char **by_rank = arena_alloc(arena, seen.count * sizeof *by_rank);
    vec_each (sighting, seen)
        if ((segment < 0 || sighting->segment == segment) && (size_t)sighting->rank < seen.count)
            by_rank[sighting->rank] = sighting->host;
    struct map counts = {0};
    strings hosts = {0};
    *total = 0;
    for (size_t rank = 0; rank < seen.count; rank++) {
        size_t **count = by_rank[rank] ? (size_t **)map_slot(arena, &counts, by_rank[rank]) : NULL;
        if (count && !*count) {
            *count = arena_alloc(arena, sizeof **count);
            vec_push(arena, &hosts, by_rank[rank]);
        }
        *total += count && ++**count;
    }
    vec_each (host, hosts) {
        size_t count = *(size_t *)map_get(&counts, *host);
        *most = count > *most ? count : *most;
        *host = count > 1 ? text_format(arena, "%s:%zu", *host, count) : *host;
    }
    return strings_join(arena, hosts, ",");
}

static const char *remote_shell_of(const struct launch_line *line)
{
    vec_each (option, line->segments.items[0].options)
        if (text_ends(option->words.items[0], "-exec") && option->values.count)
            return option->values.items[0];
    const char *agent = line_parameter(line, "plm_rsh_agent");
    return agent ? agent : line_parameter(line, "plm_ssh_agent");
}

// NAME=VALUE, or NAME alone for one that is forwarded.
static strings settings_in(struct arena *arena, const struct launch_option *option)
{
    const strings values = option->values;
    if (option->spec->role == ROLE_EXPORT)
        return text_words(arena, values.items[0], ",");
    if (option->spec->role == ROLE_PARAMETER && text_equal(values.items[0], "mca_base_env_list"))
        return text_words(arena, values.items[1], ";");
    strings one = {0};
    if (option->spec->role == ROLE_VARIABLE)
        vec_push(arena, &one, strings_join(arena, values, "="));
    return one;
}

static void carry_variables(struct arena *arena, const struct segment *old,
                            struct launch_line *line, struct segment *segment, bool only_global)
{
    vec_each (option, old->options) {
        strings settings =
            only_global && option->spec->is_local ? (strings){0} : settings_in(arena, option);
        vec_each (setting, settings) {
            const char *name = assignment_name(arena, *setting);
            if (name)
                line_set_variable(arena, line, segment, name, *setting + strlen(name) + 1,
                                  REWRITE_FORWARD);
            // Hydra forwards everything by itself.
            else if (line->launcher->family != LAUNCHER_HYDRA &&
                     environment_get(line->environment, *setting))
                line_forward_variable(arena, line, segment, *setting);
        }
    }
}

bool line_translate(struct arena *arena, struct launch_line *line, const char *path, sightings seen)
{
    const struct launch_line old = line_clone(arena, line);
    const struct launcher *launcher = line->launcher = launcher_identify(arena, line->files, path);
    if (!launcher)
        return false;
    line->front.words = vec_clone(arena, line->front.words);
    line->start_words = vec_clone(arena, line->start_words);
    vec_last(line->front.words) = vec_last(line->start_words) = line->launcher_path = path;
    if (launcher->family == old.launcher->family)
        return true;

    bool names_hosts = hosts_named(arena, &old, old.segments.items).count;
    bool hosts_are_local = launcher->family == LAUNCHER_OPEN_MPI;
    vec_each (segment, line->segments) {
        int64_t index = segment - line->segments.items;
        const char *directory = segment_value(segment, ROLE_DIRECTORY);
        size_t count, total, most = 0;
        const char *slots = list_slots(arena, seen, index, &count, &most);
        segment->options = (launch_options){0};
        carry_variables(arena, &old.segments.items[index], line, segment, false);
        if (index)
            carry_variables(arena, old.segments.items, line, segment, true);
        if (directory)
            segment_add_option(arena, launcher, segment, STRINGS("-wdir", directory));
        segment_add_option(arena, launcher, segment,
                           STRINGS("-n", text_format(arena, "%zu", count)));
        if (names_hosts && (hosts_are_local || !index))
            segment_add_option(
                arena, launcher, segment,
                STRINGS(launcher->host_option,
                        hosts_are_local ? slots : list_slots(arena, seen, -1, &total, &most)));
        // Intel's launcher ignores the counts in a list, and fills each host's processors.
        if (launcher == &intel_launcher && !index)
            segment_add_option(arena, launcher, segment,
                               STRINGS("-ppn", text_format(arena, "%zu", most)));
    }
    if (hosts_are_local && machine_user_is_root() &&
        !environment_get(line->environment, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"))
        segment_add_option(arena, launcher, line->segments.items, STRINGS("--allow-run-as-root"));
    const char *shell = remote_shell_of(&old);
    if (shell && hosts_are_local)
        line_set_parameter(arena, line, "plm_rsh_agent", shell);
    if (shell && !hosts_are_local) {
        segment_add_option(arena, launcher, line->segments.items, STRINGS("-launcher-exec", shell));
        segment_add_option(arena, launcher, line->segments.items, STRINGS("-launcher", "ssh"));
    }
    return true;
}
