#include "launch/rewrite.h"

#include "base/environment.h"

static struct launch_option make_option(struct arena *arena, const struct launcher *launcher,
                                        strings words)
{
    words = vec_clone(arena, words);
    return (struct launch_option){launcher_option(launcher, words.items[0] + 1), words,
                                  strings_range(words, 1, words.count)};
}

// Drops the options that set the variable: those for the segment, and perhaps the global ones.
static void drop_settings(struct segment *segment, const char *name, bool global_too)
{
    for (size_t i = segment->options.count; i--;) {
        const struct launch_option *option = &segment->options.items[i];
        const char *rest =
            option->spec->role == ROLE_VARIABLE ? text_after(option->values.items[0], name) : NULL;
        if (rest && (!*rest || *rest == '=') && (global_too || option->spec->is_local))
            vec_remove(&segment->options, i, 1);
    }
}

// Open MPI refuses -x beside mca_base_env_list.
static bool extend_parameter_list(struct arena *arena, struct launch_line *line,
                                  const char *setting)
{
    vec_each (segment, line->segments) {
        vec_each (option, segment->options) {
            if (option->spec->role != ROLE_PARAMETER ||
                !text_equal(option->values.items[0], "mca_base_env_list"))
                continue;
            strings settings = text_words(arena, option->values.items[1], ";");
            strings_add_new(arena, &settings, setting);
            option->words = vec_clone(arena, option->words);
            vec_last(option->words) = strings_join(arena, settings, ";");
            option->values = strings_range(option->words, 1, option->words.count);
            return true;
        }
    }
    return false;
}

void line_set_variable(struct arena *arena, struct launch_line *line, struct segment *segment,
                       const char *name, const char *value, enum rewrite_style style)
{
    const struct launcher *launcher = line->launcher;
    if (!launcher || style == REWRITE_ENV || command_controls(arena, segment->command, name)) {
        segment->command = command_with_variable(arena, segment->command, name, value);
        return;
    }
    bool forwards =
        style == REWRITE_FORWARD && text_equal(environment_get(line->environment, name), value);
    bool is_global = launcher->global_variable_option && line->segments.count == 1;
    drop_settings(segment, name, is_global);
    if (launcher->global_variable_option) {
        // Hydra's -genvlist misses the last variable of the environment, so the value is given.
        const char *word = is_global ? launcher->global_variable_option : launcher->variable_option;
        vec_insert(arena, &segment->options, 0,
                   make_option(arena, launcher, STRINGS(word, name, value)));
        return;
    }
    const char *setting = forwards ? name : text_format(arena, "%s=%s", name, value);
    if (!extend_parameter_list(arena, line, setting))
        vec_insert(arena, &segment->options, 0,
                   make_option(arena, launcher, STRINGS(launcher->variable_option, setting)));
}
