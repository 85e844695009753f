#include "launch/rewrite.h"

#include "base/environment.h"

void segment_add_option(struct arena *arena, const struct launcher *launcher,
                        struct segment *segment, strings words)
{
    vec_insert(arena, &segment->options, 0, option_read(arena, launcher, words));
}

static bool sets(const char *setting, const char *name)
{
    const char *rest = text_after(setting, name);
    return rest && (!*rest || *rest == '=');
}

// A NULL name drops every option of the role.
static void drop(struct segment *segment, enum option_role role, const char *name, bool global_too)
{
    for (size_t i = segment->options.count; i--;) {
        const struct launch_option *option = &segment->options.items[i];
        if (option->spec->role == role && (!name || sets(option->values.items[0], name)) &&
            (global_too || option->spec->is_local))
            vec_remove(&segment->options, i, 1);
    }
}

void line_drop_options(struct launch_line *line, enum option_role role)
{
    vec_each (segment, line->segments)
        drop(segment, role, NULL, true);
}

void segment_drop_variable(struct arena *arena, struct segment *segment, const char *name)
{
    drop(segment, ROLE_VARIABLE, name, true);
    strings *words = &segment->command.words;
    size_t application = 0;
    command_find_application(arena, words, &application);
    *words = vec_clone(arena, *words);
    while (application--)
        if (text_equal(assignment_name(arena, words->items[application]), name))
            vec_remove(words, application, 1);
}

void line_drop_named(struct arena *arena, struct launch_line *line, const char *names)
{
    vec_each (segment, line->segments) {
        for (size_t i = segment->options.count; i--;) {
            const char *word = segment->options.items[i].words.items[0];
            word += strspn(word, "-");
            if (text_among(text_slice(arena, word, strcspn(word, "=")), names))
                vec_remove(&segment->options, i, 1);
        }
    }
}

void line_drop_parameter(struct launch_line *line, const char *name)
{
    vec_each (segment, line->segments)
        drop(segment, ROLE_PARAMETER, name, true);
}

void line_set_parameter(struct arena *arena, struct launch_line *line, const char *name,
                        const char *value)
{
    line_drop_parameter(line, name);
    segment_add_option(arena, line->launcher, line->segments.items, STRINGS("--mca", name, value));
}

static const char *with_setting(struct arena *arena, const char *list, const char *separator,
                                const char *setting)
{
    strings settings = text_words(arena, list, separator), kept = {0};
    const char *name = text_slice(arena, setting, strcspn(setting, "="));
    vec_each (other, settings)
        if (!sets(*other, name) && strcasecmp(*other, "NONE") != 0)
            vec_push(arena, &kept, *other);
    vec_push(arena, &kept, setting);
    return strings_join(arena, kept, separator);
}

// Open MPI refuses -x beside mca_base_env_list.
static void give_open_mpi(struct arena *arena, struct launch_line *line, struct segment *segment,
                          const char *setting)
{
    const char *list = line_parameter(line, "mca_base_env_list");
    if (!list)
        list = environment_get(line->environment, "OMPI_MCA_mca_base_env_list");
    if (list)
        line_set_parameter(arena, line, "mca_base_env_list",
                           with_setting(arena, list, ";", setting));
    else
        segment_add_option(arena, line->launcher, segment, STRINGS("-x", setting));
}

// srun forwards everything, unless an option or the batch job's variable lists what.
static void give_slurm(struct arena *arena, struct launch_line *line, struct segment *segment,
                       const char *name)
{
    const char *list = segment_value(segment, ROLE_EXPORT);
    if (!list)
        list = environment_get(line->environment, "SRUN_EXPORT_ENV");
    if (!list)
        list = environment_get(line->environment, "SLURM_EXPORT_ENV");
    if (!list || text_equal(list, "ALL"))
        return;
    line_drop_options(line, ROLE_EXPORT);
    segment_add_option(
        arena, line->launcher, segment,
        STRINGS(text_format(arena, "--export=%s", with_setting(arena, list, ",", name))));
}

void line_forward_variable(struct arena *arena, struct launch_line *line, struct segment *segment,
                           const char *name)
{
    drop(segment, ROLE_VARIABLE, name, false);
    (line->launcher->family == LAUNCHER_SLURM ? give_slurm : give_open_mpi)(arena, line, segment,
                                                                            name);
}

void line_set_variable(struct arena *arena, struct launch_line *line, struct segment *segment,
                       const char *name, const char *value, enum rewrite_style style)
{
    const struct launcher *launcher = line->launcher;
    bool is_at_hand = text_equal(environment_get(line->environment, name), value);
    if (!launcher || style == REWRITE_ENV || command_controls(arena, segment->command, name)) {
        segment->command = command_with_variable(arena, segment->command, name, value);
    } else if (launcher->family == LAUNCHER_HYDRA) {
        // Hydra's -genvlist misses the last variable of the environment, so the value is given.
        bool is_global = line->segments.count == 1;
        drop(segment, ROLE_VARIABLE, name, is_global);
        segment_add_option(arena, launcher, segment,
                           STRINGS(is_global ? "-genv" : "-env", name, value));
    } else if (launcher->family == LAUNCHER_SLURM || (is_at_hand && style == REWRITE_FORWARD)) {
        if (!is_at_hand) {
            line->front = command_with_variable(arena, line->front, name, value);
            line->environment = environment_with(arena, line->environment, name, value);
        }
        line_forward_variable(arena, line, segment, name);
    } else {
        drop(segment, ROLE_VARIABLE, name, false);
        give_open_mpi(arena, line, segment, text_format(arena, "%s=%s", name, value));
    }
}
